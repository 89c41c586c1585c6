- tool: iree-compile
  command: ["{tool}", --mlir-disable-threading, "{args}", "{model}", -o, "{output}"]
  args: [--iree-hal-target-device=local, --iree-hal-local-target-device-backends=llvm-cpu,
         --iree-llvmcpu-target-cpu=generic]
  attribution: functions
  sizer: mlir
  fallback: none
  functions:
    - function: mlir::detail::OpToOpPassAdaptor::run # as in mlir.yaml
      name_methods: [4, 2]
    - function: llvm::getPassTimer # as in llc.yaml
      until: llvm::PrettyStackTraceEntry::~PrettyStackTraceEntry
      name_methods: [2]
      optional: true
    - {function: mlir::verify, row: (verifier), optional: true}
    - {function: mlir::PassManager::run, row: (pass manager), optional: true}
    - {function: mlir::parseSourceFile, row: (reading), optional: true}
    - {function: mlir::MLIRContext::getOrLoadDialect, row: (loading dialects), optional: true}
    - {function: ireeCompilerRunMain, row: (set-up), optional: true}
  formats: [.mlir, .mlirbc]
  output: .vmfb
