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
    head: !new:speechbrain_nocasa.brains.schedules.NewBob
        initial_value: !ref <lr>
        annealing_factor: !ref <annealing_factor>
        improvement_threshold: !ref <improvement_threshold>
    backbone: !new:speechbrain_nocasa.brains.schedules.NewBob
        initial_value: !ref <backbone_lr>
        annealing_factor: !ref <backbone_annealing_factor>
        improvement_threshold: !ref <improvement_threshold>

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

brain: !name:speechbrain_nocasa.brains.recognition.RecognitionBrain
    ctc_weight: !ref <ctc_weight>
    label_smoothing: !ref <label_smoothing>
    beam_size: !ref <beam_size>
    decoding_ctc_weight: !ref <decoding_ctc_weight>
    augment: !ref <speed_perturb>
    opt_class: !ref <opt_class>
    schedules: !ref <schedules>
    batch_size: !ref <batch_size>
    eval_batch_size: !ref <eval_batch_size>
    num_workers: !ref <num_workers>
    output_folder: !ref <output_folder>
    save_folder: !ref <save_folder>
    cache_folder: !ref <cache_folder>
    seed: !ref <seed>
