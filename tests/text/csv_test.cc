#include <cmath>

#include "absl/strings/str_format.h"
#include "core/random.h"
#include "support/status.h"
#include "text/csv_table.h"
#include "text/csv_writer.h"
#include "text/decode.h"
#include "text/layout.h"
#include "text/number.h"

namespace quarry {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsNan;

absl::StatusOr<std::vector<double>> Prices(absl::string_view file) {
  QUARRY_ASSIGN_OR_RETURN(const CsvTable table, CsvTable::Read(file));
  const std::optional<int> column = table.FindColumn("list_price");
  if (!column) return InvalidArgument("no such column");
  return table.Numbers(*column);
}

TEST(DecodeText, GivesPlainUtf8OrNamesTheLine) {
  EXPECT_EQ(Must(DecodeText("\ufeffa\r\nb\rc\n")), "a\nb\nc\n");
  EXPECT_EQ(Must(DecodeText({"\xFF\xFE\xAC\x20\r\0\n\0", 8})), "\u20ac\n");
  EXPECT_EQ(Must(DecodeText("")), "");
  EXPECT_THAT(ErrorOf(DecodeText("a\nCitro\xEBn\n")), HasSubstr("line 2 is not UTF-8"));
}

TEST(CsvTable, ReadsAFileHoweverItWasSaved) {
  for (const char* file : {
           "name,list_price,age\nA,1250.5,3\nB,-20,4\n",
           "\ufeffname,list_price,age\r\nA,1250.5,3\r\nB,-20,4",
           "Name;LIST PRICE ;Age\rA;1250,5;3\rB;-20;4\r",
           "name;list_price;age\nA;1.250,50;3\nB;\u221220;4\n;;\n",
           "name\tlist_price\tage\nA\t1\u00a0250,5\t3\n  \nB\t-2e1\t4\n",
           "sep=,\nname, list-price, age,\n\"A, \"\"1\"\"\nmore\", \"1,250.5\", 3,\nB, -20, 4,\n",
           "Cars, used\n\nname,list_price,age\nA,$1250.5,3\n\nB,-$20,4\n",
           "Exported;2024;\n;;\nname;list_price;age\nA;1250,5 kr;3\nB;-20 kr;4\n",
           ",list_price,age\n0,1250.5,3\n1,-20,4\n",
           "Prices\nlist_price,age\n1250.5,3\n-20,4\n",
           "list_price\n1250.5\n-20\n",
       }) {
    EXPECT_THAT(Must(Prices(file)), ElementsAre(1250.5, -20)) << file;
  }
}

TEST(CsvTable, SettlesSeparatorsInNumbersFromOtherCells) {
  EXPECT_THAT(Must(Prices("list_price;x\n1.250;0,5\n")), ElementsAre(1250));
  EXPECT_THAT(Must(Prices("list_price;x\n1.250;0.5\n")), ElementsAre(1.25));
  EXPECT_THAT(Must(Prices("list_price,x\n1.250,1\n")), ElementsAre(1.25));
  EXPECT_THAT(Must(Prices("list_price;x\n1,250;0.5\n0,5;1\n")), ElementsAre(1.25, 0.5));
}

// A plus sign takes a number off the quick way.
TEST(ReadNumber, ReadsPlainNumbersAsItReadsAllOthers) {
  constexpr absl::string_view kCharacters = "00112359..,e-";
  Random random(5);
  for (int round = 0; round < 20'000; ++round) {
    std::string cell(1, "0129."[random.Below(5)]);
    for (int i = random.Below(8); i > 0; --i) cell += kCharacters[random.Below(kCharacters.size())];
    const NumberReadings plain = ReadNumber(cell);
    const NumberReadings signed_one = ReadNumber("+" + cell);
    ASSERT_EQ(plain.with_decimal_point, signed_one.with_decimal_point) << cell;
    ASSERT_EQ(plain.with_decimal_comma, signed_one.with_decimal_comma) << cell;
  }
}

TEST(FormatShare, SaysAllOnlyOfAll) {
  EXPECT_EQ(FormatShare(0.9999), "99.9%");
  EXPECT_EQ(FormatShare(1), "100%");
}

TEST(CsvTable, TellsMissingValuesFromText) {
  const CsvTable table =
      Must(CsvTable::Read("a,b,c\n1,3 Series,2024-01-02\nn/a,A4,\n#REF!,208,\n"));
  EXPECT_THAT(Must(table.Numbers(0)), ElementsAre(1, IsNan(), IsNan()));
  EXPECT_TRUE(table.IsNumeric(0));
  EXPECT_FALSE(table.IsNumeric(1));
  EXPECT_FALSE(table.IsNumeric(2));
}

TEST(CsvTable, NamesWhatIsAmbiguousOrBroken) {
  const std::pair<const char*, const char*> cases[] = {
      {"list_price;x\n1.250;1\n", "line 2, column \"list_price\": \"1.250\" could be 1.25 or 1250"},
      {"list_price,x\n\"1,250\",1\n", "could be 1250 or 1.25"},
      {"list_price,x\n1,\"a\nb\"\n\nabout 5,1\n2,1\n",
       "line 5, column \"list_price\": \"about 5\""},
      {"list_price,x\n1 kg,1\n2 kg,1\n3 lb,1\n", "\"3 lb\" is not a plain number"},
      {"list_price,x\n1,1\n2,1\n1,5,2\n", "line 4 has 3 cells, but the header on line 1 has 2"},
      {"x,list_price\na,1\nb,2\nTotal,3\n", "line 4 is a row of totals"},
      {"list_price,x\n1,\"open\n2,b\n", "a quote on line 2 is never closed"},
      {"list_price,List Price\n1,2\n", "twice"},
      {"1,2\n3,4\n", "line 1 holds numbers where the header should be"},
      {"list_price,x\n", "no rows below the header"},
      {"\n \n", "the file is empty"},
      {"PK\x03\x04", "save the sheet as CSV"},
  };
  for (const auto& [file, cause] : cases)
    EXPECT_THAT(ErrorOf(Prices(file)), HasSubstr(cause)) << file;
}

TEST(CsvLine, KeepsTextAsTextAndNumbersAsNumbers) {
  const std::vector<std::string> cells = {"-1.5e3", "=1+1", " @x", "-2+3", "a,\"b\"", "c;=d", ""};
  EXPECT_EQ(CsvLine(cells), "-1.5e3,'=1+1,' @x,'-2+3,\"a,\"\"b\"\"\",\"c;=d\",\n");
}

TEST(CsvProperties, WhatIsWrittenReadsBack) {
  constexpr absl::string_view kAwkward = "ab,;\t|\"\n 1.";
  Random random(3);
  for (int round = 0; round < 500; ++round) {
    std::vector<std::vector<std::string>> rows(1 + random.Below(6));
    std::string file = CsvLine(std::vector<std::string>{"name", "value"});
    for (std::vector<std::string>& row : rows) {
      std::string name = "x";
      for (int i = random.Below(8); i > 0; --i) name += kAwkward[random.Below(kAwkward.size())];
      row = {name + "x", absl::StrFormat("%.17g", random.Normal() * std::pow(10, random.Below(9)))};
      file += CsvLine(row);
    }
    SCOPED_TRACE(file);
    const CsvTable table = Must(CsvTable::Read(file));
    ASSERT_EQ(table.rows(), rows.size());
    const std::vector<double> values = Must(table.Numbers(1));
    for (int row = 0; row < table.rows(); ++row) {
      ASSERT_EQ(table.cell(row, 0), rows[row][0]);
      ASSERT_EQ(values[row], std::stod(rows[row][1]));
    }
  }
}

}  // namespace
}  // namespace quarry
