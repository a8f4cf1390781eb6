# ############################################################################
# Tunes Whisper to children's speech. README.md explains each key.
# The paper gives no training settings, so those are ours.
# ############################################################################

seed: 1234
output_folder: !ref results/whisper/<seed>
save_folder: !ref <output_folder>/save

# ################################### Data ###################################
data_folder: school
table: !ref <data_folder>/table.csv
language: Malay  # a name, or a Whisper code
whisper_language: null  # a related one, if Whisper does not know it
ipa_code: null  # Epitran's; known for Malay, Indonesian, Tamil and English
skip_prep: False
test_share: 0.2  # of the speakers, if no row's split is test
dev_share: 0.15  # of the rest, if no row's split is dev
speech_threshold: 0.5
folds: 2  # further models, to transcribe training speakers unheard; or 0

# ################################### Model ##################################
whisper: openai/whisper-medium  # the paper's for Malay; for Tamil, small
lora_rank: 0  # 0 tunes every weight
lora_alpha: 64
short_windows: True  # False pads every clip to 30 s, as the paper does
gradient_checkpointing: False

# ################################# Training #################################
number_of_epochs: 5  # 0 tunes nothing
batch_size: 16
grad_accumulation_factor: 1
eval_batch_size: 16
num_workers: 0
lr: 0.00002  # for LoRA, about 0.0005
decoder_lr_factor: 1.0  # lower it if Whisper knows the language well
warmup_steps: 50
max_grad_norm: 1.0
precision: fp32  # or bf16, or on a GPU fp16
ckpt_interval_minutes: 15

# ############################### Augmentation ###############################
time_mask_prob: 0.01  # the chance that a block starts at a 10 ms frame
time_mask_width: 10
feature_mask_prob: 0.02
feature_mask_width: 10

adult_data: null  # a table, or the folder of Common Voice or OpenSLR 65
adult_utterances: 4000

aug_a: False
vtln_factors: [1.2, 1.1]  # male, female
target_pitches: [150, 250]  # Hz; male, female
formant_shifts: [1.0, 1.1]
band: [100, 7000]  # Hz
adult_speed: 0.8

aug_b: False
aug_b_copies: 2
speeds: [0.85, 1.15]
semitones: [-2, 2]
gains_db: [-6, 6]

# ################################## Wiring ##################################
# Each block can be replaced alone: see docs/training.md.

epoch_counter: !new:speechbrain.utils.epoch_loop.EpochCounter
    limit: !ref <number_of_epochs>

augmentation: !new:speechbrain_nocasa.fluency.tuning.Augmentation
    aug_a: !ref <aug_a>
    aug_b: !ref <aug_b>
    copies: !ref <aug_b_copies>
    childlike: !new:speechbrain_nocasa.fluency.augmentation.ChildlikeVoice
        vtln_factors: !ref <vtln_factors>
        pitches: !ref <target_pitches>
        formant_shifts: !ref <formant_shifts>
        band: !ref <band>
        speed: !ref <adult_speed>
    varied: !new:speechbrain_nocasa.fluency.augmentation.VariedDelivery
        speeds: !ref <speeds>
        semitones: !ref <semitones>
        gains_db: !ref <gains_db>

wav_augment: null  # applied after AugA and AugB

masking: !include:../../../../hparams/shared/masking.yaml
    time_start_prob: !ref <time_mask_prob>
    time_width: !ref <time_mask_width>
    feature_start_prob: !ref <feature_mask_prob>
    feature_width: !ref <feature_mask_width>

# train.py builds these, so that no weights load before the data is checked.
modules:
    whisper: !name:speechbrain_nocasa.lobes.whisper.Whisper
        lora_rank: !ref <lora_rank>
        lora_alpha: !ref <lora_alpha>
        masking: !ref <masking>
        gradient_checkpointing: !ref <gradient_checkpointing>

compute_cost: !name:speechbrain.nnet.losses.nll_loss

opt_class: !name:torch.optim.AdamW
    lr: !ref <lr>
    fused: True

lr_annealing: !new:speechbrain_nocasa.brains.schedules.WarmupThenDecay
    peak: !ref <lr>
    warmup_steps: !ref <warmup_steps>

lr_annealing_decoder: !new:speechbrain_nocasa.brains.schedules.WarmupThenDecay
    peak: !ref <lr> * <decoder_lr_factor>
    warmup_steps: !ref <warmup_steps>

# The Brain adds the network, the optimizers, the schedules and the counter.
checkpointer: !new:speechbrain.utils.checkpoints.Checkpointer
    checkpoints_dir: !ref <save_folder>

train_logger: !new:speechbrain.utils.train_logger.FileTrainLogger
    save_file: !ref <output_folder>/train_log.txt

# A run resumes though these change. What a path holds is compared instead.
may_change_on_resume: [
    adult_data, data_folder, folds, gradient_checkpointing, table, whisper,
]
