"""Tests what is taken out of a message before it goes into a self-test's report, and what is left in."""

import pytest

from worldstate.pipeline.selftest.privacy import redact


@pytest.mark.parametrize(
    ("message", "published"),
    [
        ("No such file or directory: '/home/jane/a b/c d'", "No such file or directory: '[path]'"),
        ("/mnt/Jane Doe/my models: this is not a folder.", "[path]: this is not a folder."),
        (r"Error in C:\Users\Jane O'Neil\my model.safetensors at byte 8", "Error in [path] at byte 8"),
        (r"Access is denied: 'D:\\Jane Doe\\AI'", "Access is denied: '[path]'"),
        (r"C:\Program Files (x86)\Jane\torch.dll, or one of its dependencies", "[path], or one of its dependencies"),
        (r"Cannot read \\nas\Jane Doe right now", "Cannot read [path] right now"),
        ("Wrote to ~/jane and ../doe/x. Try again.", "Wrote to [path]. Try again."),
        ("no file named x in directory clients/acme/model.", "no file named x in directory [path]."),
        ("(dir=/srv/jane) failed", "(dir=[path]) failed"),
        ("at file:///home/jane/x and /home/李 雷/模型/a.bin", "at [address] and [path]"),
        ("/data/jane/vae/flux2-vae.safetensors: cut short", "flux2-vae.safetensors: cut short"),
        ("401 for url: https://jane:pw@gpu.example/v1?key=abc", "401 for url: [address]"),
        ("HTTPConnectionPool(host='gpu.example', port=80)", "HTTPConnectionPool(host='[address]', port=80)"),
        ("192.0.2.7 refused jane@mail.example", "[address] refused [address]"),
        (f"Bad key sk-proj-{'a' * 20} or hf_{'b' * 30}", "Bad key [private] or [private]"),
        (
            "{'Authorization': 'Bearer abc', 'api_key': 'xyz'}",
            "{'Authorization': 'Bearer [private]', 'api_key': '[private]'}",
        ),
    ],
)
def test_paths_addresses_and_keys_are_removed(message, published):
    assert redact(message) == published


@pytest.mark.parametrize(
    "message",
    [
        "CUDA out of memory. Tried to allocate 2.00 GiB. GPU 0 has a total capacity of 11.73 GiB.",
        "mat1 and mat2 shapes cannot be multiplied (77x768 and 4096x1536)",
        "The model is not on this computer (Qwen/Qwen3.5-4B: about 9.3 GB).",
        "KeyError: 'patch_embed.proj.weight' in hf_hub_download, after an I/O error at step 3/20",
    ],
)
def test_what_explains_a_failure_stays(message):
    assert redact(message) == message


def test_what_is_known_to_be_private_is_removed_whatever_it_looks_like(tmp_path, monkeypatch):
    profiles = tmp_path / "profiles.toml"
    profiles.write_text(
        '[a]\nurl = "http://u:swordfish@bigbox:80"\nkey = "plainwords"\n[b]\ntoken_env = "MINE"\nurl = 3'
    )
    monkeypatch.setenv("WORLDSTATE_PROFILES", str(profiles))
    monkeypatch.setenv("MINE", "letmein")
    monkeypatch.setenv("HF_ENDPOINT", "https://mirror.example")
    assert set(redact("swordfish bigbox plainwords letmein mirror.example").split()) == {"[private]"}
    assert redact("no jane doe/my vlm here", folders=["jane doe/my vlm"]) == "no [path] here"

    profiles.write_text("not TOML")
    assert redact("still works") == "still works"
