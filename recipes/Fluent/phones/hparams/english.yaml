# ############################################################################
# A strict English phone head, which also hears stress.
# README.md explains each key.
# ############################################################################

seed: 1234
output_folder: !ref results/english/<seed>
save_folder: !ref <output_folder>/save
cache_folder: !ref <output_folder>/cache  # null caches nothing
copies_folder: !ref <output_folder>/copies

# ################################### Data ###################################
data_folder: LibriSpeech  # one subset or several
tables: []  # of other fluent speech, such as make_synthetic.py writes
scripted_repeats: 3  # of the rows there that give their phones
left_out_speakers: [174, 777, 1272, 2035, 3576, 5694, 6345, 8297]  # for tests
most_clips: 20000  # from each corpus
dev_share: 0.22  # of each corpus's speakers
skip_prep: False
speech_threshold: 0.5
credit: >-
    [LibriSpeech](https://www.openslr.org/12) (Panayotov et al., 2015;
    CC BY 4.0).

# ############################### Augmentation ###############################
degraded_copies: 0.4  # of each clip, on average
childlike_copies: 0.2
noise_folder: null
room_folder: null  # impulse responses
babble_folder: null  # speech, such as a subset of LibriSpeech

# ################################### Model ##################################
backbone: facebook/wav2vec2-base-960h
copy_backbone: False  # it is only named, for a folder of a few MB
compile_backbone: True  # twice as fast on a CPU; False trains on a GPU
taps: [4, 6, 8, 10]
head_taps: 3
head_dim: 256
state_dropout: 0.5
dropout: 0.2

# ################################# Training #################################
number_of_epochs: 2
batch_size: 8
grad_accumulation_factor: 1
eval_batch_size: 16
num_workers: 0
lr: 0.002
weight_decay: 0.05
warmup_steps: 30
first_variant_steps: 120
false_alarms: 0.03
max_grad_norm: 2.0
precision: fp32  # or bf16, or on a GPU fp16
ckpt_interval_minutes: 15

# ################################## Wiring ##################################
# Each block can be replaced alone: see docs/training.md.

epoch_counter: !new:speechbrain.utils.epoch_loop.EpochCounter
    limit: !ref <number_of_epochs>

# The copies are the augmentation, as their states can be cached.
wav_augment: !new:speechbrain_nocasa.lobes.augment.SpeedPerturbation
    speeds: [100]

degradation: !include:../../../../hparams/shared/degradation.yaml
    noise_folder: !ref <noise_folder>
    room_folder: !ref <room_folder>
    babble_folder: !ref <babble_folder>

# The fluency paper's AugA.
childlike: !new:speechbrain_nocasa.fluency.augmentation.ChildlikeVoice
    vtln_factors: [1.2, 1.1]
    pitches: [150, 250]
    formant_shifts: [1.0, 1.1]
    band: [100, 7000]
    speed: 0.8

copiers:
    - !new:speechbrain_nocasa.corpus.copies.Copier
      name: degraded
      change: !ref <degradation[any]>
      count: !ref <degraded_copies>
      folder: !ref <copies_folder>
    - !new:speechbrain_nocasa.corpus.copies.Copier
      name: childlike
      change: !ref <childlike>
      count: !ref <childlike_copies>
      folder: !ref <copies_folder>

phones: !new:speechbrain_nocasa.text.phone_sets.EnglishPhones

corpora: !name:fluent_prepare.read_corpora
    librispeech: !ref <data_folder>
    tables: !ref <tables>

selection: !new:fluent_prepare.Selection
    most_clips: !ref <most_clips>
    dev_share: !ref <dev_share>
    seed: !ref <seed>
    left_out_speakers: !ref <left_out_speakers>
    scripted_repeats: !ref <scripted_repeats>

# The script builds these.
modules:
    encoder: !name:speechbrain_nocasa.models.frozen_backbone.frozen_encoder
        taps: !ref <taps>
        compiled: !ref <compile_backbone>
    recognizer: !name:speechbrain_nocasa.lobes.phone_recognizer.PhoneRecognizer
        hears_stress: True
        head_taps: !ref <head_taps>
        width: !ref <head_dim>
        state_dropout: !ref <state_dropout>
        dropout: !ref <dropout>

compute_cost: !name:speechbrain.nnet.losses.ctc_loss
    blank_index: 0

opt_class: !name:torch.optim.AdamW
    lr: !ref <lr>
    weight_decay: !ref <weight_decay>
    fused: True

lr_annealing: !new:speechbrain_nocasa.brains.schedules.WarmupThenDecay
    peak: !ref <lr>
    warmup_steps: !ref <warmup_steps>

# The Brain adds the network, the optimizers, the schedules and the counter.
checkpointer: !new:speechbrain.utils.checkpoints.Checkpointer
    checkpoints_dir: !ref <save_folder>

train_logger: !new:speechbrain.utils.train_logger.FileTrainLogger
    save_file: !ref <output_folder>/train_log.txt

# A run resumes though these change. What a path holds is compared instead.
may_change_on_resume: [
    babble_folder, backbone, copies_folder, copy_backbone,
    credit, data_folder, false_alarms, noise_folder, room_folder, tables,
]
