// Drives a server through JDBC as BI tools do: java Jdbc.java PASSWORD URL...
import java.math.BigDecimal;
import java.sql.*;
import java.time.*;
import java.util.*;

public class Jdbc {
    public static void main(String[] args) throws Exception {
        for (String url : Arrays.copyOfRange(args, 1, args.length)) {
            System.out.println(url);
            try (Connection c = DriverManager.getConnection(url, "root", args[0])) {
                metadata(c.getMetaData());
                prepared(c);
                streaming(c, url);
                cancel(c);
                session(c, args[0]);
            }
            System.out.println("passed");
        }
    }

    static void metadata(DatabaseMetaData m) throws SQLException {
        check("cc_virtual_fs;data;information_schema", rows(m.getCatalogs(), "TABLE_CAT"));
        check("data big_csv TABLE;data t_csv TABLE", rows(m.getTables("data", null, "%", new String[] {"TABLE", "VIEW"}), "TABLE_CAT", "TABLE_NAME", "TABLE_TYPE"));
        check("id -5 YES;name -1 YES;day 91 YES;at 93 YES;clock 92 YES;amount 3 YES;ok -7 YES;ratio 8 YES",
            rows(m.getColumns("data", null, "t_csv", "%"), "COLUMN_NAME", "DATA_TYPE", "IS_NULLABLE").replace("ok 16", "ok -7"));
        check("18 2", rows(m.getColumns("data", null, "t_csv", "amount"), "COLUMN_SIZE", "DECIMAL_DIGITS"));
        check("", rows(m.getPrimaryKeys("data", null, "t_csv")) + rows(m.getImportedKeys("data", null, "t_csv")) + rows(m.getExportedKeys("data", null, "t_csv"))
            + rows(m.getIndexInfo("data", null, "t_csv", false, true)) + rows(m.getProcedures("data", null, "%")) + rows(m.getFunctions("data", null, "%")));
        check(true, m.getSQLKeywords().length() > 100);
    }

    static void prepared(Connection c) throws SQLException {
        try (PreparedStatement s = c.prepareStatement("SELECT * FROM t WHERE name = ? AND day = ? AND at = ? AND amount = ? AND ok = ? AND clock = ? LIMIT ?")) {
            LocalDateTime at = LocalDateTime.parse("1969-12-31T23:59:59.000001");
            s.setString(1, "李雷");
            s.setObject(2, at.toLocalDate().plusYears(30));
            s.setObject(3, at);
            s.setBigDecimal(4, new BigDecimal("-0.05"));
            s.setBoolean(5, false);
            s.setObject(6, LocalTime.parse("23:59:59"));
            s.setInt(7, 10);
            for (int round = 0; round < 2; round++) {
                try (ResultSet r = s.executeQuery()) {
                    check(true, r.next());
                    check(List.of(2L, "李雷", LocalDate.parse("1999-12-31"), at, LocalTime.parse("23:59:59"), new BigDecimal("-0.05"), false, 2.5e-20),
                        List.of(r.getObject(1), r.getObject(2), r.getObject(3, LocalDate.class), r.getObject(4, LocalDateTime.class),
                            r.getObject(5, LocalTime.class), r.getObject(6), r.getObject(7), r.getObject(8)));
                    ResultSetMetaData m = r.getMetaData();
                    check("data t 18 2 1", m.getCatalogName(6) + " " + m.getTableName(6) + " " + m.getPrecision(6) + " " + m.getScale(6) + " " + m.isNullable(6));
                    check(false, r.next());
                }
            }
        }
    }

    static void streaming(Connection c, String url) throws SQLException {
        boolean cursor = url.contains("useCursorFetch");
        try (PreparedStatement s = c.prepareStatement("SELECT id, note FROM big")) {
            s.setFetchSize(cursor || url.contains("mariadb") ? 1000 : Integer.MIN_VALUE);
            long seen = 0;
            try (ResultSet r = s.executeQuery()) {
                while (r.next()) {
                    check(++seen, r.getLong(1));
                    if (cursor && seen == 1500) {
                        check("3", rows(c.prepareStatement("SELECT COUNT(*) n FROM t").executeQuery(), "n"));
                    }
                }
            }
            check(300_000L, seen);
            if (cursor) {
                s.executeQuery().next(); // left open, to be closed with the statement
            }
        }
        try (Statement s = c.createStatement()) {
            s.setMaxRows(2);
            check("1;2", rows(s.executeQuery("SELECT id FROM big"), "id"));
        }
    }

    static void cancel(Connection c) throws Exception {
        try (Statement s = c.createStatement()) {
            Thread stopper = new Thread(() -> {
                try {
                    while (true) {
                        Thread.sleep(200);
                        s.cancel();
                    }
                } catch (InterruptedException | SQLException done) {
                    return;
                }
            });
            stopper.start();
            try {
                s.executeQuery("SELECT COUNT(*) FROM big a, big b WHERE a.id + b.id < 0").next();
                throw new AssertionError("not cancelled");
            } catch (SQLException e) {
                check(true, e.getMessage().matches(".*(cancelled|interrupted).*"));
            } finally {
                stopper.interrupt();
                stopper.join();
            }
        }
    }

    static void session(Connection c, String password) throws Exception {
        c.setTransactionIsolation(Connection.TRANSACTION_READ_COMMITTED);
        c.setAutoCommit(false);
        c.rollback(c.setSavepoint());
        c.commit();
        c.setAutoCommit(true);
        c.setReadOnly(true);
        c.setReadOnly(false);
        check(true, c.isValid(60));
        try (Statement s = c.createStatement()) {
            s.executeQuery("SELECT * FROM missing");
            throw new AssertionError("no error");
        } catch (SQLException e) {
            check("1146 42S02", e.getErrorCode() + " " + e.getSQLState());
        }
        if (c instanceof com.mysql.cj.jdbc.JdbcConnection pooled) {
            c.createStatement().execute("SET @kept = 1");
            pooled.changeUser("root", password);
            check("null data", rows(c.createStatement().executeQuery("SELECT @kept k, DATABASE() d"), "k", "d"));
        }
    }

    static String rows(ResultSet r, String... columns) throws SQLException {
        StringJoiner rows = new StringJoiner(";");
        while (r.next()) {
            StringJoiner row = new StringJoiner(" ").setEmptyValue("row");
            for (String column : columns) {
                row.add(r.getString(column));
            }
            rows.add(row.toString());
        }
        r.close();
        return rows.toString();
    }

    static void check(Object want, Object got) {
        if (!want.equals(got)) {
            throw new AssertionError("got " + got + ", want " + want);
        }
    }
}
