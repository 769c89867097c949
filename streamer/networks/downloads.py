"""Files that are fetched once: announced, pinned to a checksum, and never seen half written."""

import logging
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from streamer.errors import ModelError
from streamer.files import cache_folder, replacing, sha256_of

log = logging.getLogger(__name__)

FOLDER_VARIABLE = "STREAMER_NETWORKS"
HUB_FILE = "model.safetensors"
TIMEOUT = 30


@dataclass(frozen=True)
class Download:
    """A published file. A copy called `name` in the folder $STREAMER_NETWORKS is used in its place."""

    name: str
    url: str
    sha256: str
    megabytes: int
    option: str = "--fetch"
    """What makes `streamer models` download it."""

    def fetch(self, *, offline: bool) -> Path:
        """The checked file, from the user's folder, the cache or its publisher. A damaged download is replaced."""
        return self.find() or self._checked(self.users_copy() or self._download(self._retrieve, offline))

    def is_present(self) -> bool:
        """Quicker than `find`, since it checks nothing."""
        return bool(self.users_copy() or self._cached())

    def find(self) -> Path | None:
        """The file, if it is whole on this machine already."""
        path = self.users_copy() or self._cached()
        return path if path and sha256_of(path) == self.sha256 else None

    def users_copy(self) -> Path | None:
        folder = os.environ.get(FOLDER_VARIABLE)
        return own if folder and (own := Path(folder).expanduser() / self.name).is_file() else None

    def _checked(self, path: Path) -> Path:
        if sha256_of(path) != self.sha256:
            raise ModelError(f"{path} is damaged or is not the file at {self.url} (its SHA-256 differs); delete it")
        return path

    def _download(self, retrieve: Callable[[], Path], offline: bool) -> Path:
        advice = (
            f"run `streamer models {self.option}` while online, or save {self.url} "
            f"as {self.name} in a folder and set {FOLDER_VARIABLE} to that folder"
        )
        if offline:
            state = "damaged" if self._cached() else "not on this machine"
            raise ModelError(f"{self.name} is {state} and downloads are off; {advice}")
        log.info("Downloading %s (%d MB, once) from %s", self.name, self.megabytes, self.url)
        try:
            return retrieve()
        except Exception as error:  # the HTTP clients share no base class for what can go wrong
            cause = str(error).strip().partition("\n")[0]
            raise ModelError(f"cannot download {self.name} ({cause}); {advice}") from None

    def _cached(self) -> Path | None:
        path = cache_folder("downloads") / self.name
        return path if path.is_file() else None

    def _retrieve(self) -> Path:
        import urllib.request

        from tqdm import tqdm

        path = cache_folder("downloads") / self.name
        with replacing(path) as partial, urllib.request.urlopen(self.url, timeout=TIMEOUT) as response:
            with (
                partial.open("wb") as file,
                tqdm.wrapattr(file, "write", response.length, disable=None, leave=False) as counted,
            ):
                shutil.copyfileobj(response, counted)
            if sha256_of(partial) != self.sha256:
                raise ValueError("what arrived is incomplete or is another file: its SHA-256 differs")
        return path


class HubWeights(Download):
    """A file of a Hugging Face repository at one revision. It shares the hub's own cache and settings."""

    def __init__(
        self, repository: str, revision: str, sha256: str, megabytes: int, file: str = HUB_FILE, option: str = "--fetch"
    ) -> None:
        url = f"https://huggingface.co/{repository}/resolve/{revision}/{file}"
        super().__init__(repository.partition("/")[2] + Path(file).suffix, url, sha256, megabytes, option)
        self._repository, self._revision, self._file = repository, revision, file

    @contextmanager
    def borrowed(self, *, offline: bool) -> Iterator[Path]:
        """The checked file, for the block only: if it had to be downloaded, it is deleted once the block succeeds."""
        folder = cache_folder("downloads") / f"{self.name}.partial"
        yield self.find() or self._checked(self.users_copy() or self._download(lambda: self._retrieve(folder), offline))
        shutil.rmtree(folder, ignore_errors=True)

    def _cached(self) -> Path | None:
        from huggingface_hub import try_to_load_from_cache

        path = try_to_load_from_cache(self._repository, self._file, revision=self._revision)
        return Path(path).resolve() if isinstance(path, str) else None

    def _retrieve(self, folder: Path | None = None) -> Path:
        """Into `folder`, or else the hub's cache."""
        from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url

        # Without a connection this fails at once, where the download would retry, loudly, for half a minute.
        get_hf_file_metadata(hf_hub_url(self._repository, self._file, revision=self._revision))
        damaged = folder is None and self._cached() is not None
        return Path(
            hf_hub_download(
                self._repository, self._file, revision=self._revision, local_dir=folder, force_download=damaged
            )
        )
