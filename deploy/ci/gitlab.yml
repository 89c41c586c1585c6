# For .gitlab-ci.yml: fails a merge request that makes a pass slower.
# The repository needs a passwatch.yaml with `repository: .`.
passwatch:
  image: debian:12
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: 0
    # Put the address of passwatch here. A fork's pipeline would not get the project's variables.
    PASSWATCH_SOURCE: https://git.example.org/passwatch.git
  before_script:
    - apt-get update && apt-get install -y git
  script:
    - git clone --depth 1 "$PASSWATCH_SOURCE" "$HOME/passwatch"
    - ~/passwatch/deploy/setup.sh
    # A merged-results pipeline runs on a merge with the target's tip, and only there is that set.
    - base=$CI_MERGE_REQUEST_TARGET_BRANCH_SHA
    # Others fetch that tip. A pipeline that runs in a fork has only the commit where it left it.
    - |
      if [ -z "$base" ] && [ "$CI_PROJECT_ID" = "$CI_MERGE_REQUEST_PROJECT_ID" ]; then
        git fetch origin "+refs/heads/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME:refs/remotes/target"
        base=refs/remotes/target
      fi
    - base=${base:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}
    - ~/passwatch/build/passwatch compare "$base" "$CI_COMMIT_SHA" --junit passwatch.xml
  artifacts:
    when: always
    reports:
      junit: passwatch.xml
