- tool: python3
  command: ["{tool}", "{helpers}/python/drive_onnxruntime.py", "{model}", "{output}", "{pass}"]
  passes: [extended]
  # It would report each model to its makers, on a thread that gets counted.
  env: {ORT_DISABLE_TELEMETRY: "1"}
  attribution: probe
  formats: [.onnx]
  runner: onnxruntime
