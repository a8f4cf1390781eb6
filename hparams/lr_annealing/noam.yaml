# Rises to lr_initial, then falls with the square root of the updates.
!new:speechbrain.nnet.schedulers.NoamScheduler
lr_initial: !PLACEHOLDER
n_warmup_steps: !PLACEHOLDER
