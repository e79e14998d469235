package mutationlab.maven;

import java.lang.reflect.Field;
import org.apache.maven.plugin.Mojo;

/** The parameters of a configured goal. Maven keeps each in a field of the same name. */
record Parameters(Mojo mojo) {
    /** Null if it is not set, or if this version of the plugin has no such parameter. */
    Object get(String name) throws IllegalAccessException {
        Field field = find(name);
        return field == null ? null : field.get(mojo);
    }

    /** Does nothing if this version of the plugin has no such parameter. */
    void set(String name, Object value) throws IllegalAccessException {
        Field field = find(name);
        if (field != null) {
            field.set(mojo, value);
        }
    }

    private Field find(String name) {
        for (Class<?> type = mojo.getClass(); type != null; type = type.getSuperclass()) {
            for (Field field : type.getDeclaredFields()) {
                if (field.getName().equals(name)) {
                    field.setAccessible(true);
                    return field;
                }
            }
        }
        return null;
    }
}
