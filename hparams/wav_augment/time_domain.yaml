# Changes the speed, then drops bands of frequencies and stretches of time.
# The stretches are short, so that a single word keeps its sounds.
!new:speechbrain.augment.augmenter.Augmenter
min_augmentations: 3
max_augmentations: 3
augmentations:
    - !new:speechbrain.augment.time_domain.SpeedPerturb
      orig_freq: 16000
      speeds: [95, 100, 105]
    - !new:speechbrain.augment.time_domain.DropFreq
    - !new:speechbrain.augment.time_domain.DropChunk
      drop_length_low: 100
      drop_length_high: 500
