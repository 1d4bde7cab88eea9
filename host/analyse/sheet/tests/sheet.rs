//! Files as spreadsheets save them.

#![allow(clippy::unwrap_used, reason = "a test")]

use pricetrail_sheet::{
    Cell, DateOrder, Dates, DecimalMark, Format, NumberError, Numbers, ReadOptions, Sheet, Wanted,
    write,
};

const COLUMNS: [Wanted<'_>; 2] =
    [Wanted { name: "id", spellings: &["art nr"] }, Wanted { name: "name", spellings: &[] }];

fn read_with(bytes: &[u8], options: &ReadOptions) -> Result<Vec<String>, String> {
    let sheet = Sheet::read("f", bytes, options, &COLUMNS).map_err(|error| error.to_string())?;
    let [id, name] = COLUMNS.map(|wanted| sheet.column(wanted));
    let shown = sheet.rows().map(|row| [id, name].map(|at| row.text(at).unwrap_or("")).join("="));
    Ok(shown.collect())
}

fn read(bytes: impl AsRef<[u8]>) -> Result<Vec<String>, String> {
    read_with(bytes.as_ref(), &ReadOptions::default())
}

fn numbers(cells: &[&str], decimal: Option<DecimalMark>) -> Result<Vec<String>, NumberError> {
    let file =
        format!("id;name\n{}", cells.iter().map(|cell| format!("1;{cell}\n")).collect::<String>());
    let options = ReadOptions { decimal, ..Default::default() };
    let sheet = Sheet::read("f", file.as_bytes(), &options, &COLUMNS).unwrap();
    let numbers = Numbers::of(&sheet, &[1]);
    sheet.rows().map(|row| Ok(numbers.read(row, 1)?.unwrap().normalize().to_string())).collect()
}

#[test]
fn every_way_to_save_a_table_reads_alike() {
    let expected = ["007=Café, crème", "8=Tee"];
    for file in [
        "id,name\n007,\"Café, crème\"\n8,Tee",
        "\u{feff}ID;Name \r\n007;Café, crème\r\n;\r\n8;Tee\r\n;\r\n",
        "sep=;\rStock list, spring\r\rName;Art.-Nr.;\rCafe\u{301},\u{a0}crème;=\"007\";\rTee;8;\r",
        "id\tname\n007\tCafé, crème\nid\tname\n 8 \tTee\0\n",
    ] {
        assert_eq!(read(file).unwrap(), expected, "{file}");
    }
    let utf16 = "\u{feff}id\tname\r\n007\tCafé, crème\r\n8\tTee".encode_utf16();
    assert_eq!(read(utf16.flat_map(u16::to_le_bytes).collect::<Vec<_>>()).unwrap(), expected);

    let western = b"id;name\n007;Caf\xe9, cr\xe8me\n8;Tee";
    assert!(read(western).unwrap_err().contains("line 2: this is not UTF-8"));
    let options = ReadOptions { encoding: Some("windows-1252".into()), ..Default::default() };
    assert_eq!(read_with(western, &options).unwrap(), expected);
}

#[test]
fn a_broken_file_is_refused_with_its_cause() {
    for (file, cause) in [
        ("", "f is empty"),
        ("id,label\n1,a", "no column `name`"),
        ("id,name\n\n1,a,b\n", "line 3: 3 cells under a header of 2"),
        ("id,name\n1,\"a\n2,b\n", "line 2: a quote is opened"),
        ("PK\x03\x04", "cannot be read as xlsx"),
    ] {
        assert!(read(file).unwrap_err().contains(cause), "{:?}", read(file));
    }
}

#[test]
fn a_huge_cell_is_refused() {
    let file = |bytes| format!("id,name\n1,{}", "x".repeat(bytes));
    assert_eq!(read(file(1 << 20)).unwrap().len(), 1);
    assert_eq!(
        read(file((1 << 20) + 1)).unwrap_err(),
        "f, line 2: a cell is over the limit of 1 MiB"
    );
}

#[test]
fn numbers_are_read_as_their_column_writes_them() {
    let typed = ["1 299,00 kr", "CHF 1'299.–", "₹1,29,999", "$ .75", "-3", "1.2995E+03", "１２"];
    assert_eq!(
        numbers(&typed, None).unwrap(),
        ["1299", "1299", "129999", "0.75", "-3", "1299.5", "12"]
    );
    assert_eq!(numbers(&["1.299", "9,90"], None).unwrap(), ["1299", "9.9"]);
    assert_eq!(numbers(&["1.299", "9.90"], None).unwrap(), ["1.299", "9.9"]);
    assert_eq!(numbers(&["1.299"], Some(DecimalMark::Comma)).unwrap(), ["1299"]);
    assert!(matches!(numbers(&["1.299", "5"], None), Err(NumberError::Ambiguous(_))));
    for text in ["n/a", "#DIV/0!", "about 5", "10-12", "04.01.2027", "."] {
        assert!(matches!(numbers(&[text], None), Err(NumberError::NotANumber(_))), "{text}");
    }
}

#[test]
fn a_workbook_gives_what_its_cells_show() {
    let mut workbook = rust_xlsxwriter::Workbook::new();
    workbook.add_worksheet().write(0, 0, "Notes").unwrap();
    let table = workbook.add_worksheet();
    let padded = rust_xlsxwriter::Format::new().set_num_format("00000");
    table.write(0, 0, "Spring").unwrap().write_row(2, 1, ["id", "name"]).unwrap();
    table.write_with_format(3, 1, 7, &padded).unwrap().write(3, 2, 0.1 + 0.2).unwrap();
    table.write_row(5, 1, [4006381333931.0, 1234567890123456789.0]).unwrap();
    let rows = read(workbook.save_to_buffer().unwrap()).unwrap();
    assert_eq!(rows, ["00007=0.3", "4006381333931=1.23456789012346E+18"]);

    workbook.add_worksheet().write_row(0, 0, ["id", "name"]).unwrap();
    let two_tables = workbook.save_to_buffer().unwrap();
    assert!(read(&two_tables).unwrap_err().contains("--worksheet"));
    let options = ReadOptions { worksheet: Some("sheet2".into()), ..Default::default() };
    assert_eq!(read_with(&two_tables, &options).unwrap(), rows);
}

#[test]
fn written_text_is_no_formula_and_comes_back() {
    let file = |format| {
        let rows =
            [vec!["007".into(), "=1+1".into()], vec![Cell::rounded(-2.5, 1), "@a;-b".into()]];
        write(format, &["id", "name"], rows.into_iter()).unwrap()
    };
    assert_eq!(file(Format::Csv), "\u{feff}id,name\r\n007,'=1+1\r\n-2.5,'@a;'-b\r\n".as_bytes());
    for format in [Format::Csv, Format::Xlsx] {
        assert_eq!(read(file(format)).unwrap(), ["007==1+1", "-2.5=@a;-b"]);
    }
}

fn dates(cells: &[&str], dates: Option<DateOrder>) -> Result<Vec<String>, String> {
    let file = format!("id;name\n1;{}", cells.join("\n1;"));
    let options = ReadOptions { dates, ..Default::default() };
    let sheet = Sheet::read("f", file.as_bytes(), &options, &COLUMNS).unwrap();
    let dates = Dates::of(&sheet, &[1]);
    let read = |row| dates.read(row, 1).map_err(|error| error.to_string());
    sheet.rows().map(|row| Ok(read(row)?.unwrap().to_string())).collect()
}

#[test]
fn every_way_to_write_a_day_reads_alike() {
    for text in [
        "2027-04-03",
        "2027-4-3",
        "2027/04/03",
        "2027. 04. 03.",
        "20270403",
        "2027-04-03T23:30:00+02:00",
        "2027-04-03 00:00:00",
        "03.04.2027",
        "3.4.27 6:15",
        "03-Apr-27",
        "3 avril 2027",
        "Sa., 3. Apr. 2027",
        "APRIL 3rd, 2027",
        "Saturday, April 3, 2027 6:15 PM",
        "46480",
        "46480,25",
    ] {
        assert_eq!(dates(&[text], None).unwrap(), ["2027-04-03"], "{text}");
    }
    for text in ["2027-02-30", "13/13/2027", "3 Apr", "3 jui 2027", "2027-04", "12", "####"] {
        assert!(dates(&[text], None).unwrap_err().contains("is not a date"), "{text}");
    }
}

#[test]
fn day_and_month_are_never_guessed() {
    assert_eq!(dates(&["03/04/2027", "13/04/2027"], None).unwrap()[0], "2027-04-03");
    assert_eq!(dates(&["3/4/27", "4/13/27"], None).unwrap()[0], "2027-03-04");
    assert_eq!(dates(&["03/04/2027"], Some(DateOrder::MonthFirst)).unwrap(), ["2027-03-04"]);
    for cells in [&["03/04/2027"][..], &["03/04/2027", "13/04/2027", "04/13/2027"]] {
        let error = dates(cells, None).unwrap_err();
        assert!(error.contains("line 2") && error.contains("--dates day-first"), "{error}");
    }
    let against = dates(&["13/04/2027"], Some(DateOrder::MonthFirst));
    assert!(against.unwrap_err().contains("the other way round"));
}
