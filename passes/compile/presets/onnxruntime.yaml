- tool: python3
  command: ["{tool}", "{helpers}/python/drive_onnxruntime.py", "{model}", "{output}", "{pass}"]
  passes: [extended]
  # It would report each model to its makers, on a thread that gets counted.
  env: {ORT_DISABLE_TELEMETRY: "1"}
  attribution: functions
  sizer: steps
  fallback: none
  # Its wheels have no symbols, so each function is known by a message or by its own __func__.
  functions:
    - {mentions: " modified: ", file: "*onnxruntime*", # GraphTransformer::Apply
       argument: 2, name_member: 8}
    - {mentions: Resolve, file: "*onnxruntime*", row: "Resolve after {parent}", optional: true}
    - {mentions: Partition, file: "*onnxruntime*", row: (partitioning), optional: true}
    - {mentions: FinalizeSessionStateImpl, file: "*onnxruntime*", row: (planning), optional: true}
    - {mentions: SaveModel, file: "*onnxruntime*", row: (saving), optional: true}
  formats: [.onnx]
  runner: onnxruntime
