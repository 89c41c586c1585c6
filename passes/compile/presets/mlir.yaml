- when_passes: "*(*"
  compiler: mlir
  command: ["{tool}", --mlir-disable-threading, "{args}", "--pass-pipeline={pipeline}", "{model}",
            -o, "{output}"]
- tool: mlir-opt
  command: ["{tool}", --mlir-disable-threading, "{args}", "--{pass}", "{model}", -o, "{output}"]
  passes: [canonicalize, cse]
  attribution: functions
  sizer: mlir
  fallback: staged
  functions:
    - function: mlir::detail::OpToOpPassAdaptor::run
      mentions: trying to schedule a pass on an unregistered operation # in a stripped tool
      name_methods: [4, 2] # Pass::getArgument, or else Pass::getName
    - {function: mlir::verify, row: (verifier), optional: true}
    - {function: mlir::PassManager::run, row: (pass manager), optional: true}
    - {function: mlir::parseSourceFile, row: (reading), optional: true}
    - {function: [mlir::Operation::print, mlir::writeBytecodeToFile], row: (writing), optional: true}
    - {function: mlir::MLIRContext::getOrLoadDialect, row: (loading dialects), optional: true}
    - {function: mlir::MlirOptMain, row: (set-up), optional: true}
  formats: [.mlir, .mlirbc]
