"""Species lists and sheets of weighed fish, as people keep them."""

import pytest

from shoalwatch import InputError, Listener
from shoalwatch.formats.length_weight import read_relations
from shoalwatch.formats.species_list import read_species_list

LENGTHS_CM = 30, 40, 50, 60, 70, 80


def saved(tmp_path, text):
    (tmp_path / "sheet.csv").write_text(text, "utf-8")
    return tmp_path / "sheet.csv"


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("species,SL_cm,TL_cm,weight_g", lambda cm, g: f"cod,{'' if cm == 50 else 0.85 * cm},{cm},{g}"),
        ("species,Total length (mm),FL (mm),Wt (g)", lambda cm, g: f"cod,{10 * cm},{9 * cm},{g}"),
        ("species,length,weight", lambda cm, g: f"cod,{cm}.0 cm,{g / 1000} kg"),
        ("species,length,weight\n,cm,g", lambda cm, g: f'cod,{cm},"{g:,}"'),
        ("species;length_cm;weight_g", lambda cm, g: f"cod;{cm};{g:,}"),
        ("species;length_cm;weight_g", lambda cm, g: f"cod;{cm};{g:,}".replace(",", ".")),
        ("species;length_cm;weight_g", lambda cm, g: f"cod;{cm},0;{g:_},0".replace("_", " ")),
        ("species,length_cm,weight_g\ncod,45,\ncod,n/a,900", lambda cm, g: f"cod,{cm},{g}"),
        ("species,length_cm,length type,weight_g\ncod,42,SL,1250", lambda cm, g: f"cod,{cm},TL,{g}"),
    ],
)
def test_weighed_fish_give_one_relation_however_they_are_typed(tmp_path, header, row):
    text = "\n".join([header, *(row(cm, cm**3 // 100) for cm in LENGTHS_CM)])
    (relation,) = read_relations(saved(tmp_path, text))
    assert (relation.a, relation.b, relation.samples) == pytest.approx((0.01, 3, 6))


def test_the_fit_says_what_it_used(tmp_path):
    listener, said = Listener(), []
    listener.say = said.append
    rows = "".join(f"cod,{cm},,{cm**3 // 100}\n" for cm in LENGTHS_CM)
    read_relations(saved(tmp_path, f"species,TL_cm,SL_cm,weight_g\n{rows}cod,,42,1250\ncod,50,,\n"), listener)
    assert said == [
        "cod: weight is fitted to the total length of 6 of 7 fish.",
        "sheet.csv: 1 row(s) with blanks are left out, from line 9.",
    ]


def test_a_sheet_with_no_weights_is_refused(tmp_path):
    with pytest.raises(InputError, match="no row has both a length and a weight"):
        read_relations(saved(tmp_path, "species,length_cm,weight_g\ncod,30,n/a\n"))


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Common name,Latin name\nCod,Gadus morhua\nBaitfish,n/a\n", ["Gadus morhua", "Baitfish"]),
        ("English name;Species (Latin)\nCod;Gadus morhua\n", ["Gadus morhua"]),
        ("Common name\nCod\n", ["Cod"]),
        ("Species list, 2025\n# north\nGadus morhua\n", ["Gadus morhua"]),
        (
            "class,family,genus,species\nActinopteri,Gadidae,Gadus,morhua\nActinopteri,Gadidae,Molva,\n"
            "Actinopteri,Labridae,NA,NA\nElasmobranchii,,,\n",
            ["Gadus morhua", "Molva spp", "Labridae", "Elasmobranchii"],
        ),
        ("Common name,Genus,Species\nLings,Molva,-\nCod,Gadus,G. morhua\n", ["Molva spp", "Gadus morhua"]),
        ("class,family\ncod,Gadidae\n", ["cod"]),
    ],
)
def test_species_lists_are_read_by_their_titles(tmp_path, text, names):
    assert [species.name for species in read_species_list(saved(tmp_path, text)).values()] == names


def test_a_species_with_too_few_weighed_fish_does_not_stop_the_others(tmp_path):
    rows = "".join(f"cod,{cm},{cm**3 // 100}\n" for cm in LENGTHS_CM)
    relations = read_relations(saved(tmp_path, f"species,length_cm,weight_g\nling,50,900\n{rows}"))
    assert [each.taxon for each in relations] == ["cod"]
