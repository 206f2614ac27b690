import numpy as np
import PIL.Image
import pytest

SPARSE = "sparse_categorical_crossentropy"
PIXELS = np.random.default_rng(0).integers(256, size=(6, 4), dtype=np.uint8)
RGB = np.dstack([PIXELS] * 3)


def test_images_as_people_save_them_give_the_same_pixels(dataset, rows, picture, write):
    turned = PIL.Image.Exif()
    turned[0x0112] = 6
    picture("pets/cat/plain.png", RGB)
    picture("pets/cat/grey.PNG", PIXELS)
    picture("pets/cat/more/clear.png", np.dstack([RGB, np.full_like(PIXELS, 255)]))
    picture("pets/dog/turned.png", np.rot90(RGB), exif=turned)
    picture("pets/dog/other.bmp", RGB)
    PIL.Image.fromarray(PIXELS.astype(np.uint16) * 257).save("pets/dog/deep.png")
    for stray in ("README.txt", "cat/Thumbs.db", "cat/._plain.png", "dog/notes.txt", ".git/config"):
        write("not an image", f"pets/{stray}")
    found = dataset("source: {folder: pets}", SPARSE)
    np.testing.assert_equal(rows(found.train), {"x": np.stack([RGB] * 6), "y": np.repeat([[0], [1]], 3, 0)})
    assert found.fitted["targets"]["y"]["names"] == ["cat", "dog"]
    assert "notes.txt" in found.warnings[0].message


def test_a_damaged_image_and_another_size_name_the_file(dataset, refusal, rows, picture):
    picture("pets/cat/1.png", RGB)
    odd = picture("pets/dog/2.png", np.full((9, 9), 7))
    found = refusal(dataset, "source: {folder: pets}", SPARSE)
    assert (found.code, found.position.file) == ("data-shape", "pets/dog/2.png")
    sized = "source: {folder: pets}, inputs: {x: {image: {size: 3, channels: 1}}}"
    np.testing.assert_equal(rows(dataset(sized, SPARSE).train)["x"][1], np.full((3, 3, 1), 7))
    odd.write_bytes(odd.read_bytes()[:45])
    found = refusal(dataset, sized, SPARSE)
    assert (found.code, found.position.file) == ("unreadable-file", "pets/dog/2.png")


def test_a_table_names_its_images(dataset, refusal, rows, picture, write):
    picture("train/007.png", RGB)
    data = (
        "source: {table: t.csv}, inputs: {x: {image: {field: id, path: 'train/{}.png', standardize: true}}}"
    )
    write("id,y\n007,1\n", "t.csv")
    np.testing.assert_allclose(rows(dataset(data).train)["x"][0], (RGB - RGB.mean()) / RGB.std(), atol=1e-5)
    write("id,y\n007,1\n008,2\n", "t.csv")
    found = refusal(dataset, data)
    assert (found.code, found.position.line) == ("missing-file", 3) and "train/008.png" in found.message


def test_a_folder_of_texts(dataset, write):
    write("fine, fine", "reviews/good/1.txt")
    write("\ufeffawful", "reviews/bad/1.txt")
    assert dataset("source: {folder: reviews}", SPARSE).fitted["inputs"]["x"]["words"] == ["fine", "awful"]


FILES = "source: {files: {x: 'photos/*.png', y: 'masks/*_mask.png'}}"


@pytest.fixture
def masked(picture):
    for index in range(8):
        mask = np.zeros((16, 16))
        mask[2 : 6 + index, 3:8] = 2
        picture(f"photos/{index}.png", mask * 100)
        picture(f"masks/{index}_mask.png", mask)


@pytest.mark.parametrize(
    "layer",
    [
        "{RandomFlip: {}}",
        "{RandomRotation: {factor: 0.5}}",
        "{RandomTranslation: {height_factor: 0.3, width_factor: 0.3}}",
        "{RandomZoom: {height_factor: 0.4}}",
        "{RandomCrop: {height: 10, width: 10}}",
    ],
)
def test_a_mask_follows_its_image(dataset, rows, masked, layer):
    augment = f"[{{RandomContrast: {{factor: 0.05}}}}, {layer}]"
    found = dataset(
        f"{FILES}, split: {{test: 0.25}}, inputs: {{x: {{image: {{augment: {augment}}}}}}}", SPARSE
    )
    first, second = rows(found.train, epoch=0), rows(found.train, epoch=1)
    assert set(first["y"].flat) == {0, 2} and (first["y"] != second["y"]).any()
    assert ((first["x"][..., :1] > 100) == (first["y"] == 2)).mean() > 0.99
    np.testing.assert_equal(rows(found.train, epoch=0), first)
    held_out = rows(found.test)
    np.testing.assert_equal(held_out["x"][..., :1], held_out["y"] * 100)
    assert held_out["x"].shape[1:] == first["x"].shape[1:]


def test_a_file_without_its_partner_is_refused(dataset, refusal, masked, picture):
    picture("photos/late.png", RGB)
    found = refusal(dataset, FILES)
    assert found.code == "unpaired-file" and "photos/late.png" in found.message
