- tool: python3
  command: ["{tool}", "{helpers}/python/drive_onnxoptimizer.py", "{model}", "{output}", "{pass}"]
  passes: [default]
  attribution: probe
  formats: [.onnx]
  runner: onnxruntime
