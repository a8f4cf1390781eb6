# ############################################################################
# The joint CTC-attention letter recogniser on NB Tale, with the paper's
# settings. README.md and docs/training.md explain each key.
# ############################################################################

seed: 1234
output_folder: !ref results/ctc_attention/<seed>
save_folder: !ref <output_folder>/save
cache_folder: !ref <output_folder>/cache  # null caches nothing

# ################################### Data ###################################
data_folder: NBTale
microphone: sennheiser  # the headset; or shure, on the table
corpus_modules: [1, 2]
table: null  # your own table, instead of NB Tale
units: letters  # or phones
language: null  # a name or a code; a multilingual backbone (MMS) needs it
skip_prep: False
dev_share: 0.1  # of the training speakers, if no row's split is dev
train_on_all: False
trim_silence: False
speech_threshold: 0.5

# ################################### Model ##################################
backbone: NbAiLab/nb-wav2vec2-300m-bokmaal  # it need not have a CTC head
frozen_layers: 0
keep_layers: null
gradient_checkpointing: False
dnn_layers: 2
dnn_dim: 1024
embedding_dim: 128
decoder_dim: 256
attention_dim: 256
attention_channels: 10
attention_kernel: 100
dropout: 0.5

# ################################# Training #################################
number_of_epochs: 6
batch_size: 8
grad_accumulation_factor: 2  # 16 clips an update, in one process
eval_batch_size: 16
num_workers: 0
lr: 0.0003
backbone_lr: 0.0001
annealing_factor: 0.8
backbone_annealing_factor: 0.9
improvement_threshold: 0.0025  # of the dev letter error rate
ctc_weight: 0.2
label_smoothing: 0.1
precision: fp32  # or bf16, or on a GPU fp16
ckpt_interval_minutes: 15

# ################################# Decoding #################################
beam_size: 4
decoding_ctc_weight: 0.5

# ################### Augmentation: none, as in the paper ####################
speeds: [100]
time_mask_prob: 0.0  # the chance that a block starts at a frame
time_mask_width: 10
feature_mask_prob: 0.0
feature_mask_width: 64

# ################################## Wiring ##################################
# Each block can be replaced alone: see docs/training.md.

epoch_counter: !new:speechbrain.utils.epoch_loop.EpochCounter
    limit: !ref <number_of_epochs>

wav_augment: !new:speechbrain_nocasa.lobes.augment.SpeedPerturbation
    speeds: !ref <speeds>

masking: !include:../../../../hparams/shared/masking.yaml
    time_start_prob: !ref <time_mask_prob>
    time_width: !ref <time_mask_width>
    feature_start_prob: !ref <feature_mask_prob>
    feature_width: !ref <feature_mask_width>

# train.py builds these, so that no weights load before the data is checked.
modules:
    encoder: !name:speechbrain_nocasa.lobes.encoder.CTCEncoder
        frozen_layers: !ref <frozen_layers>
        keep_layers: !ref <keep_layers>
        masking: !ref <masking>
        gradient_checkpointing: !ref <gradient_checkpointing>
    recognizer: !name:speechbrain_nocasa.lobes.recognizer.Recognizer
        dnn_layers: !ref <dnn_layers>
        dnn_dim: !ref <dnn_dim>
        embedding_dim: !ref <embedding_dim>
        hidden_dim: !ref <decoder_dim>
        attention_dim: !ref <attention_dim>
        attention_channels: !ref <attention_channels>
        attention_kernel: !ref <attention_kernel>
        dropout: !ref <dropout>

# Of the attention decoder. The CTC loss has a share of ctc_weight.
compute_cost: !name:speechbrain.nnet.losses.nll_loss
    label_smoothing: !ref <label_smoothing>

opt_class: !name:torch.optim.Adam
    lr: !ref <lr>
    fused: True

lr_annealing: !new:speechbrain.nnet.schedulers.NewBobScheduler
    initial_value: !ref <lr>
    annealing_factor: !ref <annealing_factor>
    improvement_threshold: !ref <improvement_threshold>

lr_annealing_backbone: !new:speechbrain.nnet.schedulers.NewBobScheduler
    initial_value: !ref <backbone_lr>
    annealing_factor: !ref <backbone_annealing_factor>
    improvement_threshold: !ref <improvement_threshold>

# The Brain adds the network, the optimizers, the schedules and the counter.
checkpointer: !new:speechbrain.utils.checkpoints.Checkpointer
    checkpoints_dir: !ref <save_folder>

train_logger: !new:speechbrain.utils.train_logger.FileTrainLogger
    save_file: !ref <output_folder>/train_log.txt

# A run resumes though these change. What a path holds is compared instead.
may_change_on_resume: [
    backbone, data_folder, gradient_checkpointing, language, table,
]
