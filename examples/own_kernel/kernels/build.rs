fn main() -> selvedge_build::Result {
    selvedge_build::kernels()
}
