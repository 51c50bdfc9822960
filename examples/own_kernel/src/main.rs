//! Finds the edges of a bright square, and counts the pixels of each strength.

fn main() -> selvedge::Result<()> {
    let stream = own_kernel::device()?.stream()?;
    let mut image = stream.zeros::<u8>([64, 64])?;
    stream.fill(200, image.span().narrow(0, 16..48)?.narrow(1, 16..48)?)?;

    let edges = own_kernel::edges(&stream, &image)?;
    let counts = stream.download(&own_kernel::count_values(&stream, &edges)?)?;
    println!("On {}:", stream.device().info());
    for (strength, count) in counts.iter().enumerate().filter(|&(_, &count)| count > 0) {
        println!("{count:5} pixels of strength {strength}");
    }
    Ok(())
}
