"""Stops Gradio from rewriting its type stubs whenever it is imported, which takes a second."""

from collections.abc import Sequence
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import spec_from_file_location
from pathlib import Path
from types import ModuleType


class _Loader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        vars(module)["create_or_modify_pyi"] = lambda *_: None


class Finder:
    """For `sys.meta_path`. There is no setting, and the stubs are written before import returns."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, _target: ModuleType | None = None, /
    ) -> ModuleSpec | None:
        if name != "gradio.component_meta" or not path:
            return None
        file = Path(path[0], "component_meta.py")
        return spec_from_file_location(name, file, loader=_Loader(name, str(file)))
