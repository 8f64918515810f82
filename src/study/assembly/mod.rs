//! Assembly: each kernel's PTX and SASS, and what it needs of the GPU.

mod blocks;
mod listing;
mod resources;

use std::collections::BTreeSet;

pub use listing::Instruction;
use listing::{Functions, Locate};
use resources::Multiprocessor;
pub use resources::Resources;
use serde::Serialize;

use super::{find_tools, missing_tool, script};
use crate::build::{self, Built};
use crate::cuda::kernel_name;
use crate::cuda::machine::architecture_number;
use crate::cuda::source::Sources;
use crate::finding::{Code, Failure, Finding, Result, Severity};
use crate::host::Shell;
use crate::job::{Event, Job};
use crate::remote::Session;
use crate::words::{counted, grouped};

const MOST_BYTES: usize = 256 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Occupancy {
    /// Of a multiprocessor's warps, with no dynamic shared memory.
    pub percent: f64,
    pub threads: u32,
    /// The block's size is that of a launch, rather than the best there is.
    pub as_launched: bool,
    pub limited_by: &'static str,
}

/// A kernel, or a device function that was not inlined.
#[derive(Debug, Serialize)]
pub struct Function {
    pub name: String,
    pub symbol: String,
    pub is_kernel: bool,
    pub arch: Option<String>,
    #[serde(flatten)]
    pub resources: Option<Resources>,
    pub occupancy: Option<Occupancy>,
    pub ptx: Vec<Instruction>,
    pub sass: Vec<Instruction>,
}

impl Function {
    pub fn code(&self, is_ptx: bool) -> &[Instruction] {
        if is_ptx { &self.ptx } else { &self.sass }
    }

    pub fn needs(&self) -> Option<String> {
        let Resources { registers, shared, stack, spill_stores, spill_loads } = self.resources?;
        let spills = match spill_stores + spill_loads {
            0 => "no spills".into(),
            _ => format!("spills of {} B stored and {} B loaded", grouped(spill_stores), grouped(spill_loads)),
        };
        Some(format!("{registers} registers, {} B shared, {} B stack, {spills}", grouped(shared), grouped(stack)))
    }

    pub fn fill(&self) -> Option<String> {
        let Occupancy { percent, threads, as_launched, limited_by } = self.occupancy?;
        let limit = if percent < 100.0 { format!(", limited by {limited_by}") } else { String::new() };
        let size = if as_launched { "with its" } else { "at best, with" };
        Some(format!("Theoretical occupancy {percent:.0} % {size} {} a block{limit}", counted(threads, "thread")))
    }
}

/// The kernels first; `None` where the program does not compile. `block` replaces the sizes that the source gives.
pub fn assembly(
    session: &Session,
    request: &build::Request,
    block: Option<u32>,
    job: &Job,
) -> Result<Option<Vec<Function>>> {
    let tools = find_tools(session, &["cuobjdump", "nvdisasm"], job)?;
    let path = |name| {
        tools
            .iter()
            .find(|tool| tool.0 == name)
            .map(|tool| tool.1.to_string())
            .ok_or_else(|| missing_tool(session, name, &format!("cuda-{name}")))
    };
    let tools = [path("cuobjdump")?, path("nvdisasm")?];
    let (log, outer) = (crossbeam_channel::unbounded(), job.clone());
    let sifting = Job::new(job.cancel.clone(), move |event| match event {
        Event::Log(line) if resources::is_about_resources(&line) => drop(log.0.send(line)),
        event => outer.emit(event),
    });
    let Some(built) = build::build_program(session, &request.verbose_and_plain(), &sifting)? else { return Ok(None) };

    job.emit(Event::Stage("Disassembling".into()));
    let parts = disassemble(session, &built, tools, job)?;
    let own = session.machine.arch.as_deref().and_then(architecture_number);
    let arch = best_architecture(&parts, own);
    let locate: Locate = &|path| built.locator.in_project(path);
    let (mut ptx, mut sass) = (Functions::new(), Functions::new());
    // PTX serves its own architecture and every later one, so the last that fits wins.
    let mut modules: Vec<_> = parts.iter().filter(|part| part.is_ptx).collect();
    modules.sort_by_key(|part| (part.number() <= arch.as_deref().and_then(architecture_number), part.number()));
    modules.into_iter().for_each(|part| ptx.extend(listing::ptx(&part.text, locate)));
    parts
        .iter()
        .filter(|part| !part.is_ptx && part.arch == arch)
        .for_each(|part| sass.extend(listing::sass(&part.text, locate)));

    let needs = resources::parse(&log.1.try_iter().collect::<Vec<_>>(), arch.as_deref());
    let gpu = session
        .machine
        .gpu_architecture
        .or(own)
        .or(arch.as_deref().and_then(architecture_number))
        .and_then(Multiprocessor::of);
    let symbols: BTreeSet<_> = ptx.keys().chain(sass.keys()).cloned().collect();
    let function = |symbol: String| {
        let [ptx, sass] = [&mut ptx, &mut sass].map(|all| all.remove(&symbol).unwrap_or_default());
        let (name, is_kernel) = (kernel_name(&symbol), ptx.is_kernel || sass.is_kernel);
        let resources = needs.get(&symbol).copied().filter(|_| is_kernel);
        let occupancy =
            resources.zip(gpu).map(|(needs, gpu)| fit(&name, needs, gpu, block, &built.snapshot.sources, job));
        Function { name, symbol, is_kernel, arch: arch.clone(), resources, occupancy, ptx: ptx.code, sass: sass.code }
    };
    let mut functions: Vec<_> = symbols.into_iter().map(function).collect();
    let first_site = |it: &Function| {
        it.ptx.iter().chain(&it.sass).find_map(|it| it.site.as_ref()).map(|site| (site.file.clone(), site.line))
    };
    functions.retain(|it| it.is_kernel || first_site(it).is_some());
    functions.sort_by_cached_key(|it| (!it.is_kernel, first_site(it).is_none(), first_site(it)));
    Ok(Some(functions))
}

/// One module of PTX, or one cubin.
struct Part {
    is_ptx: bool,
    arch: Option<String>,
    text: String,
}

impl Part {
    fn number(&self) -> Option<u32> {
        architecture_number(self.arch.as_deref()?)
    }
}

/// The newest that the GPU can run, of those that were built.
fn best_architecture(parts: &[Part], own: Option<u32>) -> Option<String> {
    let rank = |part: &&Part| (!part.is_ptx, own.is_none() || part.number() <= own, part.number());
    parts.iter().filter(|part| part.arch.is_some()).max_by_key(rank)?.arch.clone()
}

fn disassemble(session: &Session, built: &Built, tools: [String; 2], job: &Job) -> Result<Vec<Part>> {
    let words = tools
        .into_iter()
        .chain([built.project_folder.to_string(), built.program.to_string()])
        .chain(built.library_folders());
    let mut shell = Shell::start(&*session.host, script().call("disassemble", words), &job.cancel)?;
    let (mut parts, mut bytes, mut is_whole) = (Vec::<Part>::new(), 0, false);
    shell.for_each_line(None, |line| {
        bytes += line.len();
        is_whole = line == "@part end";
        if let Some(cubin) = line.strip_prefix("@part sass ") {
            parts.push(Part { is_ptx: false, arch: cubin.rsplit('.').nth(1).map(str::to_owned), text: String::new() });
        } else if line.starts_with("Fatbin ptx code") {
            parts.push(Part { is_ptx: true, arch: None, text: String::new() });
        } else if let Some(part) = parts.last_mut().filter(|_| bytes < MOST_BYTES) {
            part.arch = part.arch.take().or_else(|| line.strip_prefix("arch = ").map(str::to_owned));
            part.text.extend([line, "\n"]);
        }
    })?;
    if bytes >= MOST_BYTES {
        let message = format!("The program's assembly is over {} MiB.", MOST_BYTES >> 20);
        return Err(Failure::new(
            Code::ProjectTooLarge,
            message,
            "Build it for one architecture, or open the file of one kernel.",
        ));
    }
    if is_whole { Ok(parts) } else { Err(shell.failure("disassemble the program")) }
}

/// Warns of each launch that cannot fit.
fn fit(
    name: &str,
    needs: Resources,
    gpu: Multiprocessor,
    block: Option<u32>,
    sources: &Sources,
    job: &Job,
) -> Occupancy {
    let launches: Vec<_> = match block {
        Some(threads) => vec![(sources.launch_place(name), threads)],
        None => blocks::launched_with(sources, name)
            .into_iter()
            .map(|(file, line, threads)| (Some((file, line)), threads))
            .collect(),
    };
    let most = gpu.largest_block(needs);
    for (place, threads) in launches.iter().filter(|launch| launch.1 > most) {
        let why = match most {
            1024 => "a block may have 1,024".into(),
            _ => format!(
                "at {} registers each they do not fit the {} that a block may have",
                needs.registers,
                grouped(gpu.block_registers)
            ),
        };
        let message = format!("{name} cannot start with {} threads a block: {why}.", grouped(*threads));
        let fix = format!("Use blocks of at most {} threads.", grouped(most));
        job.emit(Event::Finding(
            Finding::new(Severity::Warning, Code::LaunchCannotFit, message, fix).at(place.clone()),
        ));
    }
    let at = |threads, as_launched| {
        let (percent, limited_by) = gpu.occupancy(needs, threads);
        Occupancy { percent, threads, as_launched, limited_by }
    };
    let best = || {
        (32..=1024)
            .step_by(32)
            .map(|threads| at(threads, false))
            .reduce(|best, it| if it.percent > best.percent { it } else { best })
    };
    launches.iter().map(|launch| launch.1).max().map(|threads| at(threads, true)).or_else(best).unwrap_or(at(32, false))
}
