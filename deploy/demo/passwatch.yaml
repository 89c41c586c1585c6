repository: tidy
build:
  command: make -j2 CXX="ccache c++"
  artifacts: [lib]
pipelines:
  - name: tidy
    compiler: llvm
    tool: opt-19
    args: ["-load-pass-plugin={build}/lib/Tidy.so"]
    passes: ["function(sroa,tidy,instcombine<no-verify-fixpoint>,jump-threading,gvn,simplifycfg)"]
    models: [models/*.bc]
schedules:
  - {name: nightly, cron: "0 2 * * *"}
alerts:
  - {type: webhook, url: {file: listener.url}}
listen: 127.0.0.1:0
