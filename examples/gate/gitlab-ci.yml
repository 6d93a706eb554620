# Add this to .gitlab-ci.yml. The project's variable ZONETICK_DEB says where you keep zonetick's package.
performance:
  image: debian:stable
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
  script:
    - apt-get update && apt-get install --yes build-essential cmake curl git
    - curl --fail --location --output /tmp/zonetick.deb "$ZONETICK_DEB" && apt-get install --yes /tmp/zonetick.deb
    - ./gate.sh "$CI_MERGE_REQUEST_DIFF_BASE_SHA"
  artifacts:
    when: always
    expose_as: performance
    paths:
      - gate-results/
