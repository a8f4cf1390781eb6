# Changes that make a clean recording sound as if made in a classroom.
# A folder that is null is done without.
noise_folder: !PLACEHOLDER
room_folder: !PLACEHOLDER
babble_folder: !PLACEHOLDER

talkers: !apply:speechbrain_nocasa.audio.degradation.recordings_in
    folder: !ref <babble_folder>

# A room, a background or 8 kHz: one of them or several.
any: !new:speechbrain_nocasa.audio.degradation.Degradation
    noises: !apply:speechbrain_nocasa.audio.degradation.recordings_in
        folder: !ref <noise_folder>
    rooms: !apply:speechbrain_nocasa.audio.degradation.recordings_in
        folder: !ref <room_folder>
    talkers: !ref <talkers>

# Other voices are the hardest to ignore.
babble: !new:speechbrain_nocasa.audio.degradation.Degradation
    talkers: !ref <talkers>
    snr_db: [8, 20]
    narrowband_prob: 0
    babble_prob: 1
