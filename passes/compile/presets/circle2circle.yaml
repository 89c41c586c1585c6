- tool: circle2circle
  command: ["{tool}", "{args}", "--{pass}", "{model}", "{output}"]
  attribution: functions
  sizer: steps
  fallback: staged
  functions:
    - overrides: logo::Pass::run # luci's passes over a module derive from it too
    - {function: [luci::ImporterEx::importVerifyModule, luci::Importer::importModule],
       row: (reading), optional: true}
    - {function: luci::CircleOptimizer::optimize, row: (pass manager), optional: true}
    - {function: luci::validate, row: (verifier), optional: true}
    - {function: luci::CircleExporter::invoke, row: (writing), optional: true}
  formats: [.circle]
  runner: onert
