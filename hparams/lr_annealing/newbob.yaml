# Shrinks the rate after each epoch that did not improve the dev error.
!new:speechbrain.nnet.schedulers.NewBobScheduler
initial_value: !PLACEHOLDER
annealing_factor: 0.8
improvement_threshold: 0.0025
