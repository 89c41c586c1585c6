- tool: python3
  command: ["{tool}", "{helpers}/python/drive_tvm.py", --dialect=Relay, "--dimensions={dimensions}",
            "{args}", "{model}", "{output}", --, "{pass}"]
  passes: [build]
  env: {TVM_NUM_THREADS: "1"}
  attribution: probe
  formats: [.onnx, .relay, .json]
  output: .json
  runner: relay
