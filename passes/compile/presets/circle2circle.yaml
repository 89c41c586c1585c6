- tool: circle2circle
  command: ["{tool}", "{args}", "--{pass}", "{model}", "{output}"]
  attribution: staged
  formats: [.circle]
  runner: onert
