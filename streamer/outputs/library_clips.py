"""The clips that a library saved itself, after a run was killed."""

from streamer.files import JOURNALS
from streamer.storage.library.clip_rows import ClipFile, add_clips
from streamer.storage.library.database import CLIPS, Database


def recover_own_clips(database: Database) -> None:
    """Finish those that a killed run was writing."""
    if any((database.folder / CLIPS).glob(JOURNALS)):
        from streamer.outputs.clip_folder import SavedClip, recover_clips  # FFmpeg is slow to import

        def add(clip: SavedClip) -> None:
            add_clips(database, [ClipFile(clip.source, clip.run or "", clip.path, clip.start, clip.end)], own=True)

        recover_clips(database.folder / CLIPS, add)
