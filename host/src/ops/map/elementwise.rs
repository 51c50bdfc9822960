//! A closure at each position.

use super::{operands::Operands, policy, rows};
use crate::{
    DynTensor, Geometry, Result, profiler,
    tensor::{Joint, RawSpan},
};
use selvedge_kernel::map::{
    INPUTS, VIEWS,
    elementwise::Params,
    policy::{THREADS, batch, map_group},
};

/// Into new tensors, of the shape to which the inputs broadcast.
pub(super) fn apply(operands: Operands<'_>) -> Result<Vec<DynTensor>> {
    operands.new_outputs(&operands.common_shape()?, |outputs| run(operands.clone(), outputs))
}

pub(super) fn run(mut operands: Operands<'_>, outputs: &[RawSpan<'_>]) -> Result<()> {
    let _range = profiler::range(operands.name());
    operands.check_output_types(outputs)?;
    let layout = &outputs[0].layout;
    operands.check_outputs(outputs, layout.shape())?;
    operands.broadcast_to(layout.shape())?;
    if layout.is_empty() {
        return Ok(());
    }
    let Operands { stream, kernels, scalars, inputs } = &operands;
    // The last output sets the order of positions, and stands in for the views that the closure lacks.
    let last = &*outputs[outputs.len() - 1];
    let mut views = [last; VIEWS];
    views.iter_mut().zip(inputs).for_each(|(slot, input)| *slot = input);
    views[INPUTS] = &outputs[0];

    Joint::new(views, layout.rank()).for_each_part(policy::launch_positions(), &mut |part| {
        // Scattered loads meet in the cache, but scattered stores would each write part of a sector.
        let (group, leaders) = (map_group(kernels.types), [INPUTS, INPUTS + 1]);
        let (kernel, group, rows) =
            match rows::in_vectors(&part, &[], kernels.types, group, &leaders[..outputs.len()]) {
                Some(rows) => (kernels.map[1], group, rows),
                None => (kernels.map[0], 1, rows::in_singles(&part, kernels.types)),
            };
        let blocks = rows.groups.div_ceil(THREADS * batch(kernels.types, group) as u32);
        let geometry = Geometry::new([blocks, 1, 1], THREADS);
        let mut launch = stream.launch(kernel);
        inputs.iter().for_each(|&input| _ = launch.reads_raw(input));
        outputs.iter().for_each(|&output| _ = launch.writes_raw(output));
        // SAFETY: the rows are positions of these views, which have the closure's types, and the modes
        // are for this kernel's groups. No two positions of a span share an element.
        unsafe { launch.run(geometry, &Params { rows, scalars: *scalars }) }
    })
}
