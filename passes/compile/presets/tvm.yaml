- tool: python3
  command: ["{tool}", "{helpers}/python/drive_tvm.py", "--dimensions={dimensions}", "{args}",
            "{model}", "{output}", --, "{pass}"]
  passes: [zero, build]
  env: {TVM_NUM_THREADS: "1"}
  attribution: probe
  formats: [.onnx, .relax, .json]
  output: .json
  runner: tvm
