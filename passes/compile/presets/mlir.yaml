- tool: mlir-opt
  command: ["{tool}", --mlir-disable-threading, "{args}", "--{pass}", "{model}", -o, "{output}"]
  passes: [canonicalize, cse]
  attribution: staged
  formats: [.mlir, .mlirbc]
