"""A run whose result several tests share."""

from tests.commands import invoke
from tests.helpers import read, write, write_stories
from tools.scripted_server import ScriptedServer


def run_once(tmp_path_factory, items, script=lambda call: None):
    """Run these stories against a scripted server of their own, with no store, and return the result."""
    folder = tmp_path_factory.mktemp("shared-run")
    source, output = write_stories(items, folder / "stories.json"), folder / "result.json"
    with ScriptedServer(script) as server:
        # A shared fixture sees the developer's environment, so the config names the address and a provider with no key.
        settings = f"provider = 'scripted'\nbase_url = '{server.url}'\nproviders.scripted.api = 'responses'"
        config = write(folder / "settings.toml", settings)
        invoke("run", "--input", source, "--output", output, "--config", config, "--no-store")
    return read(output)
