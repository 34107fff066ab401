#include "io/foreign.h"

#include "base/error.h"
#include "base/integers.h"

enum {
    SEARCHED_BYTES = 1 << 16
};

typedef struct format {
    const char *magic;  /* the first bytes */
    const char *inside; /* text near the start or the end, where the magic does not settle it; or NULL */
    const char *name;
    const char *advice;
} format;

static const char save_sheet[] = "save the sheet as CSV UTF-8, or convert it with "
                                 "pandas.read_excel(FILE).to_csv('table.csv', index=False)";
static const char convert_arrow[] =
    "convert it with pandas.read_feather(FILE).to_csv('table.csv', index=False)";
static const char convert_json[] = "convert it with pandas.read_json(FILE).to_csv('table.csv', index=False)";
static const char export_table[] = "export the table as CSV from the program that made it";
static const char save_in_r[] = "load it in R and save the table with write.csv";
static const char zip[] = "PK\x03\x04";

static const format formats[] = {
    {zip, "xl/workbook", "an Excel workbook", save_sheet},
    {zip, "opendocument.spreadsheet", "an OpenDocument spreadsheet", save_sheet},
    {zip, ".npy", "a NumPy .npz archive", "unzip it, and give the .npy files inside"},
    {zip, NULL, "a zip archive", "unzip it, or pipe it in with: unzip -p FILE | thalweg fit - ..."},
    {"\xD0\xCF\x11\xE0", NULL, "an Excel workbook (.xls) or another Office file", save_sheet},
    {"PAR1\x15", NULL, "a Parquet file",
     "convert it with pandas.read_parquet(FILE).to_csv('table.csv', index=False)"},
    {"ARROW1", NULL, "an Arrow (Feather) file", convert_arrow},
    {"\xFF\xFF\xFF\xFF", NULL, "an Arrow stream", convert_arrow},
    {"BZh", "1AY&SY", "compressed with bzip2", "pipe it in with: bzcat FILE | thalweg fit - ..."},
    {"\xFD\x37zXZ", NULL, "compressed with xz", "pipe it in with: xzcat FILE | thalweg fit - ..."},
    {"\x04\x22\x4D\x18", NULL, "compressed with lz4", "pipe it in with: lz4cat FILE | thalweg fit - ..."},
    {"7z\xBC\xAF", NULL, "a 7-Zip archive", "unpack it first"},
    {"Rar!\x1A", NULL, "a RAR archive", "unpack it first"},
    {"\x89HDF", NULL, "an HDF5 file", "read it with h5py, and save the array with numpy.save"},
    {"MATLAB 5.0 MAT", NULL, "a MATLAB file", "save the table with writetable, as CSV"},
    {"SQLite format 3", NULL, "an SQLite database",
     "pipe a table in with: sqlite3 -csv -header FILE 'select * from TABLE' | thalweg fit - ..."},
    {"RDX2\n", NULL, "an R data file", save_in_r},
    {"RDX3\n", NULL, "an R data file", save_in_r},
    {"<stata_dta>", NULL, "a Stata file", export_table},
    {"$FL2@", NULL, "an SPSS file", export_table},
    {"%PDF-", NULL, "a PDF document", export_table},
    {"\x80\x04\x95", NULL, "a Python pickle", "load it in Python, and save it with to_csv or numpy.save"},
    {"\x80\x05\x95", NULL, "a Python pickle", "load it in Python, and save it with to_csv or numpy.save"},
    {"<!DOCTYPE", NULL, "a web page", "download the raw CSV file in its place"},
    {"<!doctype", NULL, "a web page", "download the raw CSV file in its place"},
    {"<html", NULL, "a web page", "download the raw CSV file in its place"},
    {"<?xml", NULL, "an XML file", export_table},
    {"{\"", NULL, "a JSON file", convert_json},
    {"{\n", NULL, "a JSON file", convert_json},
    {"[{", NULL, "a JSON file", convert_json},
    {"[\n", NULL, "a JSON file", convert_json},
    {"version https://git-lfs", NULL, "a Git LFS pointer", "fetch the data with: git lfs pull"},
};

static bool holds_near_an_end(tw_span content, const char *text) {
    const size_t size = (size_t)tw_min(tw_span_length(content), SEARCHED_BYTES);
    return memmem(content.begin, size, text, strlen(text)) ||
           memmem(content.end - size, size, text, strlen(text));
}

static bool is_tar(tw_span content) {
    enum {
        MAGIC_AT = 257
    };
    return tw_span_length(content) > MAGIC_AT && content.begin[MAGIC_AT - 1] == '\0' &&
           tw_span_starts((tw_span){content.begin + MAGIC_AT, content.end}, "ustar");
}

tw_code tw_refuse_foreign(tw_span content, const char *source, tw_error *error) {
    for (const format *kind = formats; kind < formats + sizeof formats / sizeof *formats; kind++) {
        if (tw_span_starts(content, kind->magic) &&
            (!kind->inside || holds_near_an_end(content, kind->inside))) {
            return TW_FAIL(error, TW_ERROR_INPUT, "%s is %s, which cannot be read directly; %s", source,
                           kind->name, kind->advice);
        }
    }
    if (is_tar(content)) {
        return TW_FAIL(error, TW_ERROR_INPUT, "%s is a tar archive; unpack it first, with: tar xf FILE",
                       source);
    }
    return TW_OK;
}
