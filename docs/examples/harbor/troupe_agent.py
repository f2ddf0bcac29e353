"""Troupe as an agent for Harbor, over ACP. See docs/scoring.md."""

import json
import shlex
import tarfile

from harbor.agents.installed.acp import AcpAgent
from harbor.agents.installed.node_install import nvm_node_install_snippet

FOLDER = "/installed-agent/troupe"
TROUPE = f"{FOLDER}/troupe"


class Troupe(AcpAgent):
    def __init__(self, *args, tarball, model_name, flags="", **kwargs):
        """`tarball` is what `npm pack` wrote, and `flags` are more options for `troupe acp`."""
        provider, _, model = (model_name or "").partition("/")
        if not model:
            raise ValueError("Name the model as PROVIDER/MODEL, such as anthropic/claude-sonnet-5-5.")
        with tarfile.open(tarball) as package:
            version = json.load(package.extractfile("package/package.json"))["version"]
        arguments = ["acp", "--yes", "--throwaway", "--on-ask", "decline", "--provider", provider, "--model", model]
        entry = {
            "id": "troupe",
            "name": "Troupe",
            "version": version,
            "description": "A multi-agent coding runtime",
            "distribution": {"local": {"cmd": TROUPE, "args": arguments + shlex.split(flags)}},
        }
        super().__init__(*args, registry_entry=entry, model_name=model_name, **kwargs)
        self._tarball = tarball

    async def install(self, environment):
        await super().install(environment)
        # Harbor 0.26 installs the newest ACP library, and its client does not start with version 1.2.
        pip = f"{self._UV_INSTALL_DIR}/uv pip install --python {self._RUNNER_VENV_PATH}/bin/python"
        await self.exec_as_root(environment, f"{pip} 'agent-client-protocol<1' && chmod -R a+rX {self._RUNNER_VENV_PATH}")
        await self.ensure_system_dependencies(environment, ("bash", "git"))
        await self.exec_as_root(environment, f"mkdir -p -m 777 {FOLDER}")
        await environment.upload_file(self._tarball, f"{FOLDER}/troupe.tgz")
        # The script names its own Node, so that the task's commands keep the image's.
        script = f'#!/bin/sh\\nexec %s {FOLDER}/bin/troupe "$@"\\n'
        await self.exec_as_agent(
            environment,
            f"{nvm_node_install_snippet()} && npm install --global --prefix {FOLDER} {FOLDER}/troupe.tgz"
            f" && printf '{script}' \"$(command -v node)\" > {TROUPE} && chmod +x {TROUPE}",
        )

    async def run(self, instruction, environment, context):
        # Troupe has its model from its options. Harbor would otherwise want to choose it over ACP.
        model_name, self.model_name = self.model_name, None
        try:
            await super().run(instruction, environment, context)
        finally:
            self.model_name = model_name
            out = shlex.quote(f"{self.environment_logs_dir}/troupe-trajectory.json")
            # Harbor may read its logs as another user.
            await environment.exec(f"{TROUPE} export --last --format atif --out {out} && chmod a+r {out}")
