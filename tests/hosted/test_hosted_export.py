"""An export with a hosted editor pays for pictures, once, and never for a clip."""

from support.datasets import continuation, write_statebench


def test_an_export_counts_and_pays_for_only_its_future_frames(cli, service, tmp_path):
    dataset = write_statebench(tmp_path / "set", [continuation("a")])
    models = ("--editor", "profile:image", "--renderer", "profile:video", "--edit-attempts", 1)
    command = ("bench", "export", dataset, "--method", "direct-edit", "--out", tmp_path / "out", *models, "--json")
    first = cli(*command)
    (announcement,) = [line for line in first.stderr.splitlines() if line.startswith("Paid calls to come")]
    assert "1 picture" in announcement and "1 clip" not in announcement
    assert "_editor-wan2-7-image" in first.json["cases"][0]["name"]
    assert cli(*command).json == first.json
    assert (len(service.pictures), len(service.clips)) == (1, 0)
