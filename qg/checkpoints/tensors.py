"""Files of named tensors, in the safetensors format."""

from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from qg.errors import UserError
from qg.files import replacing

WEIGHTS = "model.safetensors"
PICKER = "picker.safetensors"  # a head on the encoder, which lies beside the weights or the adapter


class TensorFile:
    def __init__(self, path: Path, label: str | None = None) -> None:
        self.path = path
        try:
            with safe_open(path, "pt") as file:
                self.names: list[str] = list(file.keys())
                self.metadata: dict[str, str] = file.metadata() or {}
        except SafetensorError as error:
            raise UserError(f"{label or path} is cut off or damaged: delete it and fetch it again ({error})") from error

    def __getitem__(self, name: str) -> Tensor:
        # Each tensor maps the file anew, so that its memory is given back as soon as a packed copy replaces it.
        with safe_open(self.path, "pt") as file:
            return file.get_tensor(name)


def write_tensors(path: Path, tensors: dict[str, Tensor], metadata: dict[str, str] | None = None) -> None:
    with replacing(path) as scratch:
        scratch.touch()
        permissions = scratch.stat().st_mode  # what the user's other files get; safetensors would keep it private
        try:
            save_file(
                {n: t.detach().cpu().contiguous() for n, t in tensors.items()}, scratch, metadata or {"format": "pt"}
            )
        except SafetensorError as error:
            raise OSError(str(error)) from error
        scratch.chmod(permissions)
