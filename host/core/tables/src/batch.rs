//! Rows to Parquet, and back.

use std::sync::Arc;

use anyhow::{Context, Result};
use arrow_array::cast::AsArray;
use arrow_array::types::{Date32Type, Decimal128Type, Int64Type, TimestampMicrosecondType};
use arrow_array::{
    ArrayRef, BooleanArray, Date32Array, Decimal128Array, Int64Array, RecordBatch, StringArray,
    TimestampMicrosecondArray,
};
use arrow_schema::{DataType, Field, Schema, TimeUnit};
use bytes::Bytes;
use jiff::civil::{Date, date};
use jiff::{Span, Timestamp};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ArrowPredicateFn, ParquetRecordBatchReaderBuilder, RowFilter};
use parquet::arrow::arrow_writer::{ArrowWriter, ArrowWriterOptions};
use parquet::basic::{Compression, ZstdLevel};
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use pricetrail_model::Amount;
use serde::de::DeserializeOwned;
use serde::de::value::MapDeserializer;
use serde_json::Value;

use crate::{Column, Kind, Row, Table};

/// Rows are converted this many at a time, which bounds the memory that they take as JSON.
const CHUNK: usize = 512;
const EPOCH: Date = date(1970, 1, 1);
const REBUILT: &str = "pricetrail.rebuilt";

/// Whether a batch is the one whose digest its manifest lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// It is.
    Committed,
    /// It has the same rows, from a Parquet writer that lays them out differently. The file says so.
    Rebuilt,
}

/// A batch of `rows`, and their number. No rows make no batch.
pub fn encode(
    table: &Table,
    rows: impl Iterator<Item = Row>,
    origin: Origin,
) -> Result<Option<(Bytes, u64)>> {
    let mut rows = rows.peekable();
    if rows.peek().is_none() {
        return Ok(None);
    }
    let fields: Vec<Field> = table
        .columns()
        .map(|column| Field::new(column.name, data_type(column.kind), !column.required))
        .collect();
    let schema = Arc::new(Schema::new(fields));
    let properties = WriterProperties::builder()
        .set_compression(Compression::ZSTD(ZstdLevel::try_new(3)?))
        .set_statistics_enabled(EnabledStatistics::Chunk)
        .set_offset_index_disabled(true)
        .set_key_value_metadata(
            (origin == Origin::Rebuilt).then(|| vec![KeyValue::new(REBUILT.into(), None)]),
        )
        .build();
    let options =
        ArrowWriterOptions::new().with_properties(properties).with_skip_arrow_metadata(true);
    let mut writer = ArrowWriter::try_new_with_options(Vec::new(), schema.clone(), options)?;
    let mut count = 0;
    while rows.peek().is_some() {
        let chunk: Vec<Row> = rows.by_ref().take(CHUNK).collect();
        let columns = table.columns().map(|column| {
            array(column, &chunk).with_context(|| format!("{}.{}", table.name, column.name))
        });
        writer.write(&RecordBatch::try_new(schema.clone(), columns.collect::<Result<_>>()?)?)?;
        count += chunk.len() as u64;
    }
    Ok(Some((writer.into_inner()?.into(), count)))
}

/// The rows of a batch, in order. A column that the batch is too old to have is left out.
pub fn decode(
    table: &'static Table,
    batch: Bytes,
) -> Result<impl Iterator<Item = Result<Row>> + Send> {
    Ok(decode_cells(table, batch)?.map(|cells| cells.map(named)))
}

/// A row as a list, which costs half as much as a map.
type Cells = Vec<(&'static str, Value)>;

/// Like [`decode`], with each row as a list of names and values.
pub fn decode_cells(
    table: &'static Table,
    batch: Bytes,
) -> Result<impl Iterator<Item = Result<Cells>> + Send> {
    read(table, ParquetRecordBatchReaderBuilder::try_new(batch)?)
}

/// The rows of a batch as `T`, which takes these `columns`. The others are not decoded.
pub fn decode_columns<T: DeserializeOwned>(
    table: &'static Table,
    batch: Bytes,
    columns: &[&str],
) -> Result<Vec<T>> {
    let reader = ParquetRecordBatchReaderBuilder::try_new(batch)?;
    let mask = ProjectionMask::columns(reader.parquet_schema(), columns.iter().copied());
    let typed = |cells: Cells| Ok(T::deserialize(MapDeserializer::new(cells.into_iter()))?);
    read(table, reader.with_projection(mask))?.map(|cells| typed(cells?)).collect()
}

fn named(cells: Cells) -> Row {
    cells.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
}

/// The first row of a batch whose `column` holds `text`. The others are not decoded.
pub fn find(table: &'static Table, batch: Bytes, column: &str, text: &str) -> Result<Option<Row>> {
    let reader = ParquetRecordBatchReaderBuilder::try_new(batch)?;
    let (mask, text) =
        (ProjectionMask::columns(reader.parquet_schema(), [column]), text.to_owned());
    let holds = ArrowPredicateFn::new(mask, move |chunk| {
        let cells = chunk.column(0).as_string_opt::<i32>().into_iter().flatten();
        Ok(cells.map(|cell| Some(cell == Some(&text))).collect())
    });
    let mut found = read(table, reader.with_row_filter(RowFilter::new(vec![Box::new(holds)])))?;
    Ok(found.next().transpose()?.map(named))
}

fn read(
    table: &'static Table,
    reader: ParquetRecordBatchReaderBuilder<Bytes>,
) -> Result<impl Iterator<Item = Result<Cells>> + Send> {
    let chunks = reader.with_batch_size(CHUNK).build()?;
    let rows_of = move |chunk: RecordBatch| {
        let columns: Vec<_> = table
            .columns()
            .filter_map(|column| Some((column, chunk.column_by_name(column.name)?)))
            .collect();
        let row = |index| {
            let mut cells = Vec::with_capacity(columns.len());
            for (column, array) in &columns {
                let value = cell(column.kind, array, index);
                cells.push((column.name, value.context("a value does not fit its column")?));
            }
            Ok(cells)
        };
        (0..chunk.num_rows()).map(row).collect()
    };
    Ok(chunks.flat_map(move |chunk| chunk.map_or_else(|error| vec![Err(error.into())], rows_of)))
}

/// Whether a batch says that it is [`Origin::Rebuilt`].
pub fn is_rebuilt(batch: Bytes) -> bool {
    ParquetRecordBatchReaderBuilder::try_new(batch).is_ok_and(|reader| {
        reader
            .metadata()
            .file_metadata()
            .key_value_metadata()
            .into_iter()
            .flatten()
            .any(|entry| entry.key == REBUILT)
    })
}

fn data_type(kind: Kind) -> DataType {
    match kind {
        Kind::Text | Kind::Json => DataType::Utf8,
        Kind::Integer => DataType::Int64,
        Kind::Boolean => DataType::Boolean,
        Kind::Amount => DataType::Decimal128(38, Amount::SCALE as i8),
        Kind::Date => DataType::Date32,
        Kind::Timestamp => DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into())),
    }
}

fn array(column: &Column, rows: &[Row]) -> Result<ArrayRef> {
    fn collect<'a, T, A: FromIterator<Option<T>>>(
        values: impl Iterator<Item = Option<&'a Value>>,
        convert: impl Fn(&'a Value) -> Option<T>,
    ) -> Result<A> {
        values
            .map(|value| {
                value
                    .map(|value| convert(value).with_context(|| format!("{value} does not fit")))
                    .transpose()
            })
            .collect()
    }

    let values = rows.iter().map(|row| row.get(column.name).filter(|value| !value.is_null()));
    let amount = |value: &Value| Some(value.as_str()?.parse::<Amount>().ok()?.to_billionths());
    let days = |value: &Value| Some((value.as_str()?.parse::<Date>().ok()? - EPOCH).get_days());
    let microseconds =
        |value: &Value| Some(value.as_str()?.parse::<Timestamp>().ok()?.as_microsecond());
    Ok(match column.kind {
        Kind::Text => Arc::new(collect::<_, StringArray>(values, Value::as_str)?),
        Kind::Json => {
            Arc::new(collect::<_, StringArray>(values, |value| serde_json::to_string(value).ok())?)
        }
        Kind::Integer => Arc::new(collect::<_, Int64Array>(values, Value::as_i64)?),
        Kind::Boolean => Arc::new(collect::<_, BooleanArray>(values, Value::as_bool)?),
        Kind::Amount => Arc::new(
            collect::<_, Decimal128Array>(values, amount)?.with_data_type(data_type(column.kind)),
        ),
        Kind::Date => Arc::new(collect::<_, Date32Array>(values, days)?),
        Kind::Timestamp => Arc::new(
            collect::<_, TimestampMicrosecondArray>(values, microseconds)?
                .with_data_type(data_type(column.kind)),
        ),
    })
}

fn cell(kind: Kind, array: &ArrayRef, index: usize) -> Option<Value> {
    if array.is_null(index) {
        return Some(Value::Null);
    }
    Some(match kind {
        Kind::Text => array.as_string_opt::<i32>()?.value(index).into(),
        Kind::Json => serde_json::from_str(array.as_string_opt::<i32>()?.value(index)).ok()?,
        Kind::Integer => array.as_primitive_opt::<Int64Type>()?.value(index).into(),
        Kind::Boolean => array.as_boolean_opt()?.value(index).into(),
        Kind::Amount => {
            Amount::from_billionths(array.as_primitive_opt::<Decimal128Type>()?.value(index))?
                .to_string()
                .into()
        }
        Kind::Date => {
            let days =
                Span::new().try_days(array.as_primitive_opt::<Date32Type>()?.value(index)).ok()?;
            EPOCH.checked_add(days).ok()?.to_string().into()
        }
        Kind::Timestamp => {
            let microseconds = array.as_primitive_opt::<TimestampMicrosecondType>()?.value(index);
            Timestamp::from_microsecond(microseconds).ok()?.to_string().into()
        }
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::{LEDGERS, TABLES};

    fn sample(column: &Column, index: usize) -> Value {
        match column.kind {
            _ if !column.required && index.is_multiple_of(3) => Value::Null,
            Kind::Text => json!(format!("=\"tëxt\"\n{index}")),
            Kind::Json => json!({ "a": [index, "b"] }),
            Kind::Integer => json!(index),
            Kind::Boolean => json!(index.is_multiple_of(2)),
            Kind::Amount => json!(["0.10", "999999999999999999.999999999"][index % 2]),
            Kind::Date => json!(["1969-12-31", "2027-04-03"][index % 2]),
            Kind::Timestamp => json!("2027-01-04T06:15:00Z"),
        }
    }

    #[test]
    fn every_table_comes_back_as_it_was_written() {
        for table in TABLES.into_iter().chain(LEDGERS) {
            let row = |index| {
                table
                    .columns()
                    .map(|column| (column.name.to_owned(), sample(column, index)))
                    .collect()
            };
            let rows: Vec<Row> = (0..CHUNK + 7).map(row).collect();
            let (batch, count) =
                encode(table, rows.iter().cloned(), Origin::Committed).unwrap().unwrap();
            assert_eq!(count, rows.len() as u64);
            assert!(!is_rebuilt(batch.clone()));
            assert_eq!(decode(table, batch).unwrap().collect::<Result<Vec<_>>>().unwrap(), rows);
            assert!(is_rebuilt(
                encode(table, rows.into_iter(), Origin::Rebuilt).unwrap().unwrap().0
            ));
        }
    }

    #[test]
    fn a_required_column_cannot_be_empty() {
        assert!(encode(TABLES[0], std::iter::once(Row::new()), Origin::Committed).is_err());
    }
}
