import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.math.BigDecimal;
import java.sql.Array;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Types;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Scanner;
import java.util.UUID;

/** Runs statements through JDBC. test_drivers.py describes the protocol. */
public class Relay {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final Map<String, String> ELEMENT_TYPES =
            Map.of("text", "text", "integer", "bigint", "decimal", "numeric");

    public static void main(String[] args) throws IOException, SQLException {
        try (Connection db = DriverManager.getConnection(System.getenv("JDBC_URL"))) {
            for (var input = new Scanner(System.in); input.hasNextLine(); ) {
                Object answer;
                try {
                    answer = Map.of("rows", run(db, JSON.readTree(input.nextLine())));
                } catch (SQLException error) {
                    answer = Map.of("sqlstate", error.getSQLState(), "message", error.getMessage());
                }
                System.out.println(JSON.writeValueAsString(answer));
            }
        }
    }

    private static List<Object> run(Connection db, JsonNode call) throws IOException, SQLException {
        try (PreparedStatement statement = db.prepareStatement(call.get("sql").asText())) {
            int position = 0;
            for (JsonNode parameter : call.get("parameters")) {
                bind(statement, ++position, parameter.get("kind").asText(), parameter.get("value"));
            }
            List<Object> rows = new ArrayList<>();
            for (ResultSet result = statement.executeQuery(); result.next(); ) {
                List<Object> row = new ArrayList<>();
                for (int i = 1; i <= result.getMetaData().getColumnCount(); i++) {
                    row.add(column(result, i));
                }
                rows.add(row);
            }
            return rows;
        }
    }

    private static void bind(PreparedStatement statement, int position, String kind, JsonNode value)
            throws SQLException {
        String text = value.textValue();
        switch (kind) {
            case "untyped" -> statement.setObject(position, text, Types.OTHER);
            case "bytes" -> statement.setBytes(position, HexFormat.of().parseHex(text));
            case "decimal" -> statement.setBigDecimal(position, new BigDecimal(text));
            case "integer" -> statement.setLong(position, Long.parseLong(text));
            case "uuid" -> statement.setObject(position, UUID.fromString(text));
            case "array" -> statement.setArray(position, statement.getConnection().createArrayOf(
                    ELEMENT_TYPES.get(value.get(0).get("kind").asText()),
                    value.findValuesAsText("value").toArray()));
            default -> statement.setString(position, text);
        }
    }

    private static Object column(ResultSet result, int i) throws IOException, SQLException {
        Object value = result.getObject(i);
        if (value instanceof byte[] bytes) return HexFormat.of().formatHex(bytes);
        if (value instanceof Array array) return array.getArray();
        if (value != null && result.getMetaData().getColumnTypeName(i).equals("jsonb")) {
            return JSON.readTree(result.getString(i));
        }
        return value;
    }
}
