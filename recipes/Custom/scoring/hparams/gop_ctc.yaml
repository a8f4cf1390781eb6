# ############################################################################
# GOP-CTC-AF-E2E on your own table, with settings for little data and a CPU.
# With no flags it trains on the bundled synthetic sample.
# docs/training.md explains each key.
# ############################################################################

seed: 1234
output_folder: !ref results/gop_ctc/<seed>
save_folder: !ref <output_folder>/save
cache_folder: !ref <output_folder>/cache  # null caches nothing

# ################################### Data ###################################
data_folder: sample
table: !ref <data_folder>/table.csv
language: null  # a name or a code; a multilingual backbone (MMS) needs it
skip_prep: False
scale: [1, 2, 3, 4, 5]  # numbers or names, worst first
dev_share: 0.2  # of the training speakers, if no row's split is dev
train_on_all: False  # a final run: dev is trained on too
folds: 0  # also cross-validate, in this many folds of the training speakers
trim_silence: True
speech_threshold: 0.5

# ################################### Model ##################################
backbone: facebook/wav2vec2-base-960h
freeze_backbone: False
frozen_layers: 0.5  # a count, or below 1 a share of the layers
gradient_checkpointing: False
embedding_dim: 32
transformer_layers: 1
d_model: 128
attention_heads: 4
d_ffn: 256
dropout: 0.1

# ################################# Training #################################
number_of_epochs: 6
batch_size: 16
grad_accumulation_factor: 1
eval_batch_size: 16
num_workers: 0
lr: 0.001
backbone_lr_factor: 0.1
warmup_steps: 10
ordinal_loss: True
ordinal_alpha: 0.5
class_weights: True
precision: fp32  # or bf16, or on a GPU fp16
ckpt_interval_minutes: 15

# ############################### Augmentation ###############################
speeds: [90, 100, 110]
time_mask_prob: 0.02  # the chance that a block starts at a frame
time_mask_width: 4
feature_mask_prob: 0.004
feature_mask_width: 64

# ############################# Beyond the paper #############################
keep_layers: 0.67  # a count, a share, or null for all
pool_states: True
ctc_weight: 0.5
mismatch_prob: 0.1

# ################################## Wiring ##################################
# Each block can be replaced alone: see docs/training.md.

epoch_counter: !new:speechbrain.utils.epoch_loop.EpochCounter
    limit: !ref <number_of_epochs>

wav_augment: !new:speechbrain_nocasa.lobes.augment.SpeedPerturbation
    speeds: !ref <speeds>

masking: !new:speechbrain_nocasa.lobes.augment.BlockMasking
    time_start_prob: !ref <time_mask_prob>
    time_width: !ref <time_mask_width>
    feature_start_prob: !ref <feature_mask_prob>
    feature_width: !ref <feature_mask_width>

# train.py builds these, so that no weights load before the data is checked.
modules:
    encoder: !name:speechbrain_nocasa.lobes.encoder.CTCEncoder
        freeze: !ref <freeze_backbone>
        frozen_layers: !ref <frozen_layers>
        keep_layers: !ref <keep_layers>
        masking: !ref <masking>
        gradient_checkpointing: !ref <gradient_checkpointing>
    scorer: !name:speechbrain_nocasa.lobes.scorers.gop.GOPClassifier
        embedding_dim: !ref <embedding_dim>
        d_model: !ref <d_model>
        heads: !ref <attention_heads>
        d_ffn: !ref <d_ffn>
        layers: !ref <transformer_layers>
        dropout: !ref <dropout>
        pool_states: !ref <pool_states>

compute_cost: !apply:speechbrain.utils.hparams.choice
    value: !ref <ordinal_loss>
    choices:
        True: !name:speechbrain_nocasa.losses.ordinal_loss
            alpha: !ref <ordinal_alpha>
        False: !name:speechbrain.nnet.losses.nll_loss

opt_class: !name:torch.optim.Adam
    lr: !ref <lr>
    fused: True

lr_annealing: !new:speechbrain_nocasa.brains.schedules.WarmupThenDecay
    peak: !ref <lr>
    warmup_steps: !ref <warmup_steps>

lr_annealing_backbone: !new:speechbrain_nocasa.brains.schedules.WarmupThenDecay
    peak: !ref <lr> * <backbone_lr_factor>
    warmup_steps: !ref <warmup_steps>

# The Brain adds the network, the optimizers, the schedules and the counter.
checkpointer: !new:speechbrain.utils.checkpoints.Checkpointer
    checkpoints_dir: !ref <save_folder>

train_logger: !new:speechbrain.utils.train_logger.FileTrainLogger
    save_file: !ref <output_folder>/train_log.txt

# A run resumes though these change. What a path holds is compared instead.
may_change_on_resume: [
    backbone, data_folder, folds, gradient_checkpointing, language, table,
]
may_be_null: [keep_layers]
