- tool: rustc
  command: ["{tool}", "{args}", "{pass}", --emit=obj, "{model}", -o, "{output}"]
  args: [--edition=2021, --crate-type=lib]
  passes: [-Copt-level=3]
  attribution: functions
  # Releases rename these and builds inline them, so each may be missing.
  functions:
    - {function: "rustc_mir_transform::*::run_pass", row: "mir::{*}", optional: true}
    - function: rustc_query_impl::query_impl::*::*_query_*incr::__rust_end_short_backtrace
      row: "{*}"
      optional: true
    - optional: true
      function:
        - rustc_interface::passes::parse
        - rustc_interface::passes::create_and_enter_global_ctxt
        - rustc_expand::expand::MacroExpander::expand_crate
        - rustc_resolve::Resolver::resolve_crate
        - rustc_metadata::fs::encode_and_write_metadata
        - rustc_codegen_llvm::base::compile_codegen_unit
        - rustc_codegen_llvm::base::compile_codegen_unit::module_codegen
        - rustc_codegen_llvm::back::write::codegen
        - rustc_codegen_llvm::back::lto::optimize_thin_module
        - rustc_codegen_llvm::back::lto::thin_lto
    - {function: rustc_codegen_ssa::base::codegen_crate, row: codegen_crate, optional: true}
    - function: [rustc_driver_impl::run_compiler, rustc_interface::interface::run_compiler*]
      row: (set-up)
      optional: true
    # As in embedded-llvm.yaml, but that Rust's LLVM has the old pass manager's timers inlined.
    - {function: llvm::detail::PassModel::run, slot: 2, argument: 2, name_methods: [4],
       optional: true}
    - {function: llvm::detail::AnalysisPassModel::run, slot: 2, argument: 2, name_methods: [3],
       optional: true}
    - function: ["*::runOnMachineFunction", "*::runOnFunction", "*::runOnLoop", "*::runOnModule"]
      row: "{*}"
      optional: true
    - {function: llvm::legacy::PassManager::run, row: (pass manager), optional: true}
    - {function: llvm::verifyModule, row: (verifier), optional: true}
    - {function: LLVMRustOptimize, optional: true}
  formats: [.rs]
  output: .o
