"""Where ImageNet weights come from. Nothing is downloaded unless a run that needs them is started."""

from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from inspection.vision.networks import PATCH_NETWORKS, SMALL

from ..errors import NoWeights

_HUB_FILE = "model.safetensors"


@dataclass(frozen=True)
class Source:
    stem: str  # that the file's name starts with in a folder
    repository: str = ""  # on the Hugging Face hub
    url: str = ""

    @property
    def address(self) -> str:
        return self.url or f"https://huggingface.co/{self.repository}/resolve/main/{_HUB_FILE}"

    @property
    def host(self) -> str:
        return urlsplit(self.address).netloc


SOURCES = {
    SMALL: Source("efficientnet_b0", "timm/efficientnet_b0.ra_in1k"),
    "alexnet": Source("alexnet", url="https://download.pytorch.org/models/alexnet-owt-7be5be79.pth"),
    "googlenet": Source("googlenet", url="https://download.pytorch.org/models/googlenet-1378be20.pth"),
    "resnet50": Source("resnet50", "timm/resnet50.tv_in1k"),
    "vgg16": Source("vgg16", "timm/vgg16.tv_in1k"),
}
_MENTOR = Source("resnet34", "timm/resnet34.a1_in1k")


def weights_in(folder: Path, network: str) -> Path | None:
    """A file named after the network, or the only model of a folder from the hub."""
    stem = SOURCES[network].stem
    named = [file for file in sorted(folder.glob(f"{stem}*")) if file.suffix in (".safetensors", ".pth")]
    return next(iter([*named, *folder.glob(f"{stem}*/{_HUB_FILE}"), *folder.glob(_HUB_FILE)]), None)


def weights_at_hand(network: str, store: Path) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    repository = SOURCES[network].repository
    cached = repository and try_to_load_from_cache(repository, _HUB_FILE)
    return weights_in(store, network) or (Path(cached) if cached and isinstance(cached, str) else None)


def find_weights(network: str, store: Path, folder: Path | None = None) -> Path:
    """From the folder that the user names; otherwise from `store`, or by downloading them once."""
    source, title = SOURCES[network], PATCH_NETWORKS[network]
    advice = f"Save {source.address} in a folder as {source.stem}{Path(source.address).suffix}, and give that folder."
    if found := weights_in(folder, network) if folder else weights_at_hand(network, store):
        return found
    if folder:
        raise NoWeights(f"{title} needs ImageNet weights, and {folder} holds none. {advice}")
    try:
        return _download(source, store)
    except Exception as error:  # each client has its own errors for a closed network
        raise NoWeights(
            f"{title} needs ImageNet weights, and they could not be downloaded from {source.host}. {advice}"
        ) from error


def mentor_weights() -> Path:
    try:
        return _download(_MENTOR, Path())
    except Exception as error:
        raise NoWeights(f"The mentor needs ImageNet weights, and {_MENTOR.address} could not be downloaded.") from error


def _download(source: Source, store: Path) -> Path:
    if source.repository:
        from huggingface_hub import hf_hub_download

        return Path(hf_hub_download(source.repository, _HUB_FILE))
    from torch.hub import download_url_to_file

    file = store / Path(source.url).name
    store.mkdir(parents=True, exist_ok=True)
    download_url_to_file(source.url, str(file), hash_prefix=file.stem.rpartition("-")[2], progress=False)
    return file
