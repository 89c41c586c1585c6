# Relative paths start at this file, and passwatch keeps its state in .passwatch/ beside it.
# `passwatch measure` works with this file as it is.

pipelines:
  - name: example
@COMPILER@
    models: [models/*.c]
    # counters: auto             # papi, exact or time; `passwatch doctor` says which work here
    # timeout: 30m

# To watch your own compiler, fill in the lines below, and let the pipeline above run something
# from the build, such as "{build}/bin/clang". Then try `passwatch run`, and `passwatch serve`.
# A compiler without a preset has these in place of `compiler`, `tool` and `args`:
#     command: "{build}/bin/mycc -o {output} {model}"
#     functions: [parse, optimise, emit]   # its passes; `passwatch doctor` suggests some

# repository: ../mycompiler      # a path or a URL; it is only read
# branch: main
# build:
#   # A shell command, run in a clean checkout. ccache and sccache keep their files between builds,
#   # and so does any tool that you point at $PASSWATCH_CACHE.
#   # With CMake: -DCMAKE_C_COMPILER_LAUNCHER=ccache -DCMAKE_CXX_COMPILER_LAUNCHER=ccache
#   command: make -j2 CC="ccache cc" CXX="ccache c++"
#   artifacts: [bin, lib]        # kept for each revision, and found under {build}

# schedules:
#   - {name: nightly, cron: "0 2 * * *", timezone: UTC, pipelines: [example]}
#   - {name: weekly, cron: "0 4 * * sat", timezone: UTC}

# alerts:
#   - {type: webhook, url: "http://127.0.0.1:9000/hook"}
#   - {type: slack, url: {env: SLACK_URL}}
#   - {type: github, project: owner/mycompiler, token: {env: GITHUB_TOKEN}}

# listen: 127.0.0.1:8470
