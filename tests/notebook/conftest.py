import pytest
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from bayesmagic.common.config import settings


@pytest.fixture
def shell(monkeypatch):
    """A shell with the extension loaded. `shell.shown` is the list of what it has displayed."""
    for name in ("digits", "memory_limit"):
        monkeypatch.setattr(settings, name, getattr(settings, name))
    shell = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
    shell.user_ns.pop("test", None)
    shown = []
    monkeypatch.setattr(shell, "shown", shown, raising=False)
    monkeypatch.setattr(shell.display_pub, "publish", lambda data, *args, **options: shown.append(data))
    shell.run_line_magic("reload_ext", "bayesmagic")
    yield shell
    shell.config.pop("BayesMagics", None)


@pytest.fixture
def kernel(shell, monkeypatch):
    """The same shell, passing for a notebook's."""
    monkeypatch.setattr(shell, "kernel", object(), raising=False)
    return shell
