"""Words a clip's prompt from its parts: as plain sentences, or in the format that one video model was trained on."""
