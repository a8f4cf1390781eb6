# ############################################################################
# One GOP model that scores English phones, words and sentences.
# README.md explains each key.
# ############################################################################

seed: 1234
output_folder: !ref results/gop_ctc/<seed>
save_folder: !ref <output_folder>/save
cache_folder: !ref <output_folder>/cache  # null caches nothing

# ################################### Data ###################################
data_folder: data
data_url: https://www.openslr.org/resources/101/speechocean762.tar.gz
speaker_table: null  # speaker and split, in place of the official split
skip_prep: False
dev_share: 0.15  # of the training speakers, if none is dev
train_on_all: False  # a final run: dev is trained on too
folds: 0  # also cross-validate, in this many folds of the training speakers
calibration_from: null  # for that run, the model folder of a run with dev
speech_threshold: 0.5

# ################################### Model ##################################
backbone: facebook/wav2vec2-base-960h
copy_backbone: True  # False only names it, for a folder of a few MB
compile_backbone: False  # True scores twice as fast on a CPU, approximately
taps: [4, 6, 8, 10]
lora_layers: 0
lora_rank: 16
gradient_checkpointing: False
head_dim: 384
rater_dim: 32
raters: 4
state_dropout: 0.5
dropout: 0.1

# ################################# Training #################################
number_of_epochs: 2
batch_size: 8
grad_accumulation_factor: 1
eval_batch_size: 8
num_workers: 0
lr: 0.002
lora_lr: 0.0005
rater_lr: 0.005
weight_decay: 0.1
warmup_steps: 30
ctc_only_steps: 60
ctc_weight: 1.0
phone_weight: 4.0
word_weight: 0.15
sentence_weight: 0.3
expert_share: 1.0
max_grad_norm: 2.0
precision: fp32  # or bf16, or on a GPU fp16
ckpt_interval_minutes: 15

# ############################### Augmentation ###############################
speeds: [100]
time_mask_prob: 0.0125  # the chance that a block starts at a frame
time_mask_width: 4
dictionary_prob: 0.5
planted_prob: 0.25

# ################################## Wiring ##################################
# Each block can be replaced alone: see docs/training.md.

epoch_counter: !new:speechbrain.utils.epoch_loop.EpochCounter
    limit: !ref <number_of_epochs>

wav_augment: !new:speechbrain_nocasa.lobes.augment.SpeedPerturbation
    speeds: !ref <speeds>

masking: !include:../../../../hparams/shared/masking.yaml
    time_start_prob: !ref <time_mask_prob>
    time_width: !ref <time_mask_width>
    feature_start_prob: 0
    feature_width: 1

# train.py builds these, so that no weights load before the data is checked.
modules:
    encoder: !name:speechbrain_nocasa.lobes.tapped.TappedEncoder
        taps: !ref <taps>
        lora_layers: !ref <lora_layers>
        lora_rank: !ref <lora_rank>
        masking: !ref <masking>
        gradient_checkpointing: !ref <gradient_checkpointing>
    scorer:
        !name:speechbrain_nocasa.lobes.scorers.multi_aspect.MultiAspectNetwork
        head_dim: !ref <head_dim>
        rater_dim: !ref <rater_dim>
        raters: !ref <raters>
        state_dropout: !ref <state_dropout>
        dropout: !ref <dropout>

# Of word and sentence scores.
compute_cost: !name:speechbrain.nnet.losses.mse_loss

opt_class: !name:torch.optim.AdamW
    lr: !ref <lr>
    weight_decay: !ref <weight_decay>
    fused: True

lr_annealing: !new:speechbrain_nocasa.brains.schedules.WarmupThenDecay
    peak: !ref <lr>
    warmup_steps: !ref <warmup_steps>

lr_annealing_backbone: !new:speechbrain_nocasa.brains.schedules.WarmupThenDecay
    peak: !ref <lora_lr>
    warmup_steps: !ref <warmup_steps>

lr_annealing_raters: !new:speechbrain_nocasa.brains.schedules.WarmupThenDecay
    peak: !ref <rater_lr>
    warmup_steps: !ref <warmup_steps>

# The Brain adds the network, the optimizers, the schedules and the counter.
checkpointer: !new:speechbrain.utils.checkpoints.Checkpointer
    checkpoints_dir: !ref <save_folder>

train_logger: !new:speechbrain.utils.train_logger.FileTrainLogger
    save_file: !ref <output_folder>/train_log.txt

# A run resumes though these change. What a path holds is compared instead.
may_change_on_resume: [
    backbone, calibration_from, compile_backbone, copy_backbone, data_folder,
    data_url, folds, gradient_checkpointing, speaker_table,
]
