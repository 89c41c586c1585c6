- tool: tico-circle
  command: ["{tool}", optimize, "{model}", "{args}", "--passes={passes}", -o, "{output}"]
  passes: [dce, compact]
  # With an empty list it would run its default passes. This one matches a single rare pattern.
  noop: fuse-legacy-fc-gelu-fc
  attribution: staged
  formats: [.circle]
  runner: onert
