name: Set up
description: Installs the oldest Node that Troupe supports, and the programs that its tests use.

runs:
  using: composite
  steps:
    - uses: actions/setup-node@v5
      with:
        node-version: 20
        cache: npm
    - if: runner.os == 'Linux'
      shell: bash
      run: |
        sudo apt-get update -qq
        sudo apt-get install -qq --yes redis-server bubblewrap
        # The runner has these browsers already, under other names.
        command -v firefox-esr || sudo ln -s "$(command -v firefox)" /usr/local/bin/firefox-esr
        command -v chromium || sudo ln -s "$(command -v google-chrome)" /usr/local/bin/chromium
        # Ubuntu forbids the namespaces that --sandbox needs.
        sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
    - if: runner.os == 'macOS'
      shell: bash
      run: |
        brew install redis go
        mkdir "$RUNNER_TEMP/bin"
        printf '#!/bin/sh\nexec "%s" "$@"\n' "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome" >"$RUNNER_TEMP/bin/chromium"
        printf '#!/bin/sh\nexec "%s" "$@"\n' /Applications/Firefox.app/Contents/MacOS/firefox >"$RUNNER_TEMP/bin/firefox-esr"
        chmod +x "$RUNNER_TEMP"/bin/*
        echo "$RUNNER_TEMP/bin" >>"$GITHUB_PATH"
    - uses: mamba-org/setup-micromamba@v2
      with:
        micromamba-binary-path: ${{ runner.temp }}/micromamba/micromamba
        init-shell: none
    - shell: bash
      run: echo "$RUNNER_TEMP/micromamba" >>"$GITHUB_PATH"
