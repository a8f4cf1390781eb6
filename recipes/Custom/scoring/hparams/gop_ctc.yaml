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
skip_prep: False
scale: [1, 2, 3, 4, 5]  # numbers or names, worst first
dev_share: 0.2  # of the training speakers, if no row's split is dev
train_on_all: False  # a final run: dev is trained on too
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

loss: !name:speechbrain_nocasa.losses.ScoringLoss
    ordinal: !ref <ordinal_loss>
    alpha: !ref <ordinal_alpha>
    weighted: !ref <class_weights>
    ctc_weight: !ref <ctc_weight>

speed_perturb: !new:speechbrain_nocasa.lobes.augment.SpeedPerturbation
    speeds: !ref <speeds>

masking: !new:speechbrain_nocasa.lobes.augment.BlockMasking
    time_start_prob: !ref <time_mask_prob>
    time_width: !ref <time_mask_width>
    feature_start_prob: !ref <feature_mask_prob>
    feature_width: !ref <feature_mask_width>

opt_class: !name:torch.optim.Adam
    fused: True

schedules:
    head: !new:speechbrain_nocasa.brains.schedules.WarmupThenDecay
        peak: !ref <lr>
        warmup_steps: !ref <warmup_steps>
    backbone: !new:speechbrain_nocasa.brains.schedules.WarmupThenDecay
        peak: !ref <lr> * <backbone_lr_factor>
        warmup_steps: !ref <warmup_steps>

# Not included from hparams/, so that a copy of this folder runs anywhere.
model:
    encoder: !name:speechbrain_nocasa.lobes.encoder.CTCEncoder
        freeze: !ref <freeze_backbone>
        frozen_layers: !ref <frozen_layers>
        keep_layers: !ref <keep_layers>
        gradient_checkpointing: !ref <gradient_checkpointing>
    scorer: !name:speechbrain_nocasa.brains.new_scorers.gop_scorer
        embedding_dim: !ref <embedding_dim>
        d_model: !ref <d_model>
        heads: !ref <attention_heads>
        d_ffn: !ref <d_ffn>
        layers: !ref <transformer_layers>
        dropout: !ref <dropout>
        pool_states: !ref <pool_states>

brain: !name:speechbrain_nocasa.brains.scoring.ScoringBrain
    loss_class: !ref <loss>
    augment: !ref <speed_perturb>
    mismatch_prob: !ref <mismatch_prob>
    opt_class: !ref <opt_class>
    schedules: !ref <schedules>
    batch_size: !ref <batch_size>
    eval_batch_size: !ref <eval_batch_size>
    num_workers: !ref <num_workers>
    output_folder: !ref <output_folder>
    save_folder: !ref <save_folder>
    cache_folder: !ref <cache_folder>
    seed: !ref <seed>
