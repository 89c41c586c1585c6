- compiler: embedded-llvm
  tool: python3
  command: ["{tool}", "{model}", "{args}"]
  env: {JAX_PLATFORMS: cpu}
  # Releases rename these and builds inline them, so most may be missing.
  functions:
    - {function: xla::HloPassInterface::Run, argument: 2, name_methods: [2]}
    - {function: mlir::detail::OpToOpPassAdaptor::run, name_methods: [4, 2], optional: true}
    - optional: true
      function:
        - jax._src.interpreters.partial_eval.trace_to_jaxpr_dynamic
        - jax._src.interpreters.partial_eval.trace_to_jaxpr
        - jax._src.interpreters.partial_eval.dce_jaxpr
        - jax._src.interpreters.ad.linearize
        - jax._src.interpreters.ad.backward_pass*
        - jax._src.interpreters.batching.batch_jaxpr*
        - jax._src.interpreters.pxla.lower_sharding_computation
        - jax._src.interpreters.mlir.lower_jaxpr_to_module
        - jax._src.interpreters.pxla.MeshComputation.compile
        - xla::MlirToXlaComputation
        - xla::cpu::CpuCompiler::RunHloPasses
        - xla::cpu::CpuCompiler::RunBackend
        - xla::cpu::CpuCompiler::CreateHloSchedule
        - xla::cpu::CpuCompiler::CreateBufferAssignment
        - xla::cpu::ThunkEmitter::EmitEntryComputation
        - xla::cpu::FusionCompiler::Compile
        - xla::cpu::IrCompiler::operator()
        - xla::cpu::IrCompiler::RunIrPasses
        - xla::cpu::IrCompiler::EmitMachineCode
    - {function: [mlir::verify, xla::HloPassPipeline::RunInvariantCheckers], row: (verifier),
       optional: true}
    - {function: mlir::PassManager::run, row: (pass manager), optional: true}
    - {function: mlir::MLIRContext::getOrLoadDialect, row: (loading dialects), optional: true}
    - {function: jax._src.xla_bridge.backends, row: (set-up), optional: true}
    - function: [jax._src.interpreters.pxla.ExecuteReplicated.__call__,
                 xla::cpu::ThunkExecutor::Execute*]
      row: (running)
      optional: true
  formats: [.py]
  output: .txt
