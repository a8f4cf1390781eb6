# Masks blocks of hidden states in training, as SpecAugment does.
!new:speechbrain_nocasa.lobes.augment.BlockMasking
time_start_prob: !PLACEHOLDER
time_width: !PLACEHOLDER
feature_start_prob: !PLACEHOLDER
feature_width: !PLACEHOLDER
