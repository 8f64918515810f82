//! Assembly: each kernel's PTX and SASS, and what it needs of the GPU.

mod blocks;
mod listing;
mod resources;

use std::collections::BTreeSet;
use std::sync::Arc;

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

    pub fn describe_resources(&self) -> Option<String> {
        let Resources { registers, shared, stack, spill_stores, spill_loads } = self.resources?;
        let spills = match spill_stores + spill_loads {
            0 => "no spills".into(),
            _ => format!("spills of {} B stored and {} B loaded", grouped(spill_stores), grouped(spill_loads)),
        };
        Some(format!("{registers} registers, {} B shared, {} B stack, {spills}", grouped(shared), grouped(stack)))
    }

    /// The file and line of its first instruction that comes from the project.
    fn first_place(&self) -> Option<(Arc<str>, u32)> {
        let site = self.ptx.iter().chain(&self.sass).find_map(|instruction| instruction.site.as_ref())?;
        Some((site.file.clone(), site.line))
    }

    pub fn describe_occupancy(&self) -> Option<String> {
        let Occupancy { percent, threads, as_launched, limited_by } = self.occupancy?;
        let limit = if percent < 100.0 { format!(", limited by {limited_by}") } else { String::new() };
        let size = if as_launched { "with its" } else { "at best, with" };
        Some(format!("Theoretical occupancy {percent:.0} % {size} {} a block{limit}", counted(threads, "thread")))
    }
}

/// Returns the functions, kernels first, or `None` if the program does not compile.
/// `block` replaces the block sizes that the source gives.
pub fn assembly(
    session: &Session,
    request: &build::Request,
    block: Option<u32>,
    job: &Job,
) -> Result<Option<Vec<Function>>> {
    let tools = find_tools(session, &["cuobjdump", "nvdisasm"], job)?;
    let path = |name| match tools.iter().find(|(tool, _)| *tool == name) {
        Some((_, path)) => Ok(path.to_string()),
        None => Err(missing_tool(session, name, &format!("cuda-{name}"))),
    };
    let tools = [path("cuobjdump")?, path("nvdisasm")?];
    // The compiler's lines about resources are kept from the user's log, and read below.
    let (keep_line, resource_lines) = crossbeam_channel::unbounded();
    let outer = job.clone();
    let filtered = Job::new(job.cancel.clone(), move |event| match event {
        Event::Log(line) if resources::is_about_resources(&line) => drop(keep_line.send(line)),
        event => outer.emit(event),
    });
    let Some(built) = build::build_program(session, &request.verbose_and_plain(), &filtered)? else { return Ok(None) };
    if built.snapshot.runs_python {
        let message = "Assembly reads a compiled program, and this one is a Python script.";
        return Err(Failure::new(Code::Usage, message, "Call the kernel from a .cu file with a main, and open that."));
    }

    job.emit(Event::Stage("Disassembling".into()));
    let parts = disassemble(session, &built, tools, job)?;
    let wanted = session.machine.arch.as_deref().and_then(architecture_number);
    let arch = best_architecture(&parts, wanted);
    let (mut all_ptx, mut all_sass) = read_listings(&parts, arch.as_deref(), &|path| built.locator.in_project(path));
    let all_resources = resources::parse(&resource_lines.try_iter().collect::<Vec<_>>(), arch.as_deref());
    let built_for = arch.as_deref().and_then(architecture_number);
    let gpu = session.machine.gpu_architecture.or(wanted).or(built_for).and_then(Multiprocessor::of);

    let symbols: BTreeSet<_> = all_ptx.keys().chain(all_sass.keys()).cloned().collect();
    let mut functions = Vec::new();
    for symbol in symbols {
        let ptx = all_ptx.remove(&symbol).unwrap_or_default();
        let sass = all_sass.remove(&symbol).unwrap_or_default();
        let name = kernel_name(&symbol);
        let is_kernel = ptx.is_kernel || sass.is_kernel;
        let resources = if is_kernel { all_resources.get(&symbol).copied() } else { None };
        let occupancy =
            resources.zip(gpu).map(|(needs, gpu)| occupancy(&name, needs, gpu, block, &built.snapshot.sources, job));
        let arch = arch.clone();
        functions.push(Function {
            name,
            symbol,
            is_kernel,
            arch,
            resources,
            occupancy,
            ptx: ptx.code,
            sass: sass.code,
        });
    }
    functions.retain(|function| function.is_kernel || function.first_place().is_some());
    functions.sort_by_cached_key(|function| {
        let place = function.first_place();
        (!function.is_kernel, place.is_none(), place)
    });
    Ok(Some(functions))
}

/// Returns each function's PTX, and its SASS, for one architecture.
fn read_listings(parts: &[Part], arch: Option<&str>, locate: Locate) -> (Functions, Functions) {
    // PTX serves its own architecture and every later one, so the newest that fits is read last, and wins.
    let mut modules: Vec<_> = parts.iter().filter(|part| part.is_ptx).collect();
    modules.sort_by_key(|part| (part.number() <= arch.and_then(architecture_number), part.number()));
    let ptx = modules.iter().flat_map(|part| listing::ptx(&part.text, locate)).collect();
    let cubins = parts.iter().filter(|part| !part.is_ptx && part.arch.as_deref() == arch);
    let sass = cubins.flat_map(|part| listing::sass(&part.text, locate)).collect();
    (ptx, sass)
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
    let mut parts = Vec::<Part>::new();
    let mut bytes = 0;
    let mut is_whole = false;
    shell.for_each_line(None, |line| {
        bytes += line.len();
        is_whole = line == "@part end";
        if let Some(cubin) = line.strip_prefix("@part sass ") {
            parts.push(Part { is_ptx: false, arch: cubin.rsplit('.').nth(1).map(str::to_owned), text: String::new() });
        } else if line.starts_with("Fatbin ptx code") {
            parts.push(Part { is_ptx: true, arch: None, text: String::new() });
        } else if bytes < MOST_BYTES
            && let Some(part) = parts.last_mut()
        {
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

/// Works out a kernel's occupancy, and warns of each launch whose blocks cannot fit.
fn occupancy(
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
    for (place, threads) in launches.iter().filter(|(_, threads)| *threads > most) {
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
    if let Some(largest) = launches.iter().map(|(_, threads)| *threads).max() {
        return at(largest, true);
    }
    let mut best = at(32, false);
    for threads in (64..=1024).step_by(32) {
        let other = at(threads, false);
        if other.percent > best.percent {
            best = other;
        }
    }
    best
}
